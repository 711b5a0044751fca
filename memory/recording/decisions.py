"""From a decision to the fact that records or refuses it."""

import json
from datetime import datetime

from memory import sessions
from memory.errors import quoted
from memory.facts.writing import Writer
from memory.inputs import strict_json
from memory.instruments.matching import is_same_product
from memory.instruments.overrides import setting_for
from memory.instruments.resolver import Resolved, Said, resolve
from memory.journal.backtest_runs import own_run, run_cautions, run_named
from memory.journal.events import earlier_markers
from memory.journal.facts import DecisionRecorded, DecisionRefused, Framework
from memory.journal.origin import caller_evidence, doubts, is_marker, magic_evidence
from memory.journal.repeats import RepeatMark
from memory.journal.requests import Decision, Preview
from memory.models import Methodology, Recall, Trade
from memory.recording.exposure import Exposure
from memory.recording.instruments import resolve_in
from memory.risk.judge import UNPRICED, Candidate, Verdict
from memory.risk.stops import Order, stop_fault
from memory.words import DecisionType


def decision_fact(
    writer: Writer,
    exposure: Exposure,
    decision: Decision,
    mark: RepeatMark,
    *,
    trade_id: str,
    filled: Trade | None,
    told: bool = False,
) -> DecisionRecorded:
    """`filled` is the trade, if the broker's record of it came before this decision. `told` is for one that
    comes with its outcome.
    """
    context, checks = decision.market_context, {"conditions": decision.conditions, "filters": decision.filters}
    settings, (instrument, market_warnings) = writer.settings, resolved(writer, decision)
    own_multiplier = setting_for(decision.symbol, instrument, settings.multipliers, settings.point_values)
    evidence = caller_evidence(writer.actor, decision.sources) + magic_evidence(
        (context.model_extra or {}).get("magic_number")
    )
    if not any(map(is_marker, evidence)):
        evidence += earlier_markers(writer.rows, trade_id)
    recalls, recalled, miscited = _cited(writer, decision)
    fact = DecisionRecorded(
        **mark,
        trade_id=trade_id,
        numbered=decision.trade_id is None,
        timed=decision.timestamp is not None,
        executed=bool(filled) or (decision.executed and not isinstance(decision, Preview)),
        after_fills=bool(filled),
        remembered=told,
        decision_type=decision.decision_type,
        symbol=decision.symbol,
        direction=decision.direction,
        market=instrument.market,
        mode=decision.mode,
        currency=writer.settings.currency,
        lot_size=decision.lot_size,
        price=context.price,
        stop=decision.stop or None,
        target=decision.target or None,
        multiplier=own_multiplier or decision.multiplier,
        instrument=instrument,
        strategy=decision.strategy,
        confidence=decision.confidence,
        reasoning=decision.reasoning,
        session=sessions.fold(context.session or ""),
        references=decision.references,
        frameworks=decision.frameworks,
        methodologies=_in_use(writer, decision.frameworks, recalled),
        recalls=recalls,
        recall_ids=decision.recall_ids,
        model_version=decision.model_version,
        run=decision.run,
        on_run_clock=bool(own_run(decision.run, decision.mode)) or None,
        market_context=context.whole(),
        checks=strict_json.dumps(checks) if any(checks.values()) else None,
        unknown_fields=decision.unknown_as_json(),
        evidence=evidence,
        breaches=[],
        warnings=[],
    )
    verdict = Verdict()
    if fact.decision_type == DecisionType.ENTRY:
        verdict = exposure.judge_entry(
            candidate_of(fact, writer.actor.agent, exposure, executed=fact.executed),
            at=filled.opened_at if filled else decision.timestamp or writer.now,
            counted=filled,
        )
    warnings = [*decision.unknown_fields("kept"), *market_warnings, *_cautions(fact), *miscited, *verdict.warnings]
    warnings += decision.clock_warnings()
    if filled and filled.key != trade_id:
        warnings.append(f"It was linked to the broker's trade {filled.key}, whose figures count.")
    if fact.executed:
        warnings += [f"Recorded as a breach. {violation.message}" for violation in verdict.violations]
    if not (warnings or verdict.violations):
        return fact
    judged = DecisionRefused if verdict.violations and not fact.executed else DecisionRecorded
    return judged(**vars(fact) | {"breaches": verdict.violations, "warnings": warnings})


def resolved(writer: Writer, decision: Decision) -> Resolved:
    said = Said(decision.market, multiplier=decision.multiplier, year=(decision.timestamp or writer.now).year)
    return resolve_in(writer.settings, decision.symbol, said)


def _cited(writer: Writer, decision: Decision) -> tuple[list[int], list[Framework], list[str]]:
    """The entries of the recalls that it cites, the methodologies that they returned, and warnings."""
    indexes, recalled, warnings = [], [], []
    writer.rows.preload(Recall, decision.recall_ids)
    for recall_id in dict.fromkeys(decision.recall_ids):
        if (recall := writer.rows.get(Recall, recall_id)) is None:
            warnings.append(f"There is no recall {quoted(recall_id)} in this account.")
            continue
        indexes.append(recall.index)
        if fault := _out_of_run(writer, decision, recall):
            warnings.append(f"Recall {recall_id} {fault}, so it gives this trade no Frameworks.")
            continue
        if not recall.symbol or is_same_product(recall.symbol, decision.symbol, decision.market):
            recalled += [Framework(**one) for one in recall.methodologies]
        elif recall.methodologies:
            warnings.append(f"Recall {recall_id} was about {recall.symbol}, so it gives this trade no Frameworks.")
    return indexes, recalled, warnings


def _out_of_run(writer: Writer, decision: Decision, recall: Recall) -> str:
    """Say how a recall knew what a decision in a backtest run could not have known."""
    if not (run := own_run(decision.run, decision.mode)):
        return ""
    made = writer.log.entry(recall.index).body
    if datetime.fromisoformat(made["now"]) > (decision.timestamp or writer.now):
        return "could see past this decision's time, as it had no at or a later one"
    other = own_run(run_named(json.loads(made["query"]).get("run")), recall.mode)
    return f"was of the run {quoted(other)}" if other not in ("", run) else ""


def _in_use(writer: Writer, names: list[str], recalled: list[Framework]) -> list[Framework]:
    """A methodology counts in the version that was recalled, or else in its current one."""
    if not (names or recalled):
        return []
    seen = {one.name.casefold(): one for one in recalled}
    keys = list(dict.fromkeys([*(name.casefold() for name in names), *seen]))
    writer.rows.preload(Methodology, keys)
    rows = (writer.rows.get(Methodology, key) for key in keys)
    return [
        seen.get(row.key) or Framework(name=row.name, version=row.version) for row in rows if row and not row.retired
    ]


def candidate_of(fact: DecisionRecorded, agent: str, exposure: Exposure, *, executed: bool) -> Candidate:
    instrument = fact.instrument or resolve(fact.symbol, Said(fact.market, multiplier=fact.multiplier)).instrument
    order = Order(fact.symbol, instrument, fact.price, fact.lot_size, exposure.settings)
    has_stop = not stop_fault(fact.direction, fact.price, fact.stop)
    return Candidate(
        agent,
        fact.symbol,
        fact.direction,
        fact.mode,
        fact.lot_size,
        fact.session,
        fact.strategy,
        fact.confidence,
        order.risk_at(fact.stop, fact.direction),
        executed,
        fact.market,
        order.notional() if exposure.limits_notional else UNPRICED,
        None if fact.remembered and not has_stop else has_stop,
        own_run(fact.run, fact.mode),
    )


def _cautions(fact: DecisionRecorded) -> list[str]:
    cautions = doubts(fact.evidence) + run_cautions(fact.run, fact.mode)
    if fact.decision_type != DecisionType.ENTRY:
        cautions.append(f"A decision of type {fact.decision_type} opens no position.")
    elif fact.lot_size is None and not fact.remembered:
        cautions.append("Without lot_size the trade is only decided: it counts nowhere until its outcome arrives.")
    if fact.stop and (fault := stop_fault(fact.direction, fact.price, fact.stop)):
        cautions.append(f"The stop gives no R: {fault}.")
    saved = {one.name.casefold() for one in fact.methodologies}
    if unknown := [quoted(name) for name in fact.frameworks if name.casefold() not in saved]:
        cautions.append(f"No methodology in use is saved as {', '.join(unknown)}, so it is not among the Frameworks.")
    if saved and fact.executed:
        cautions.append("Frameworks count only when named before the execution.")
    return cautions
