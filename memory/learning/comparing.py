"""The edge of each agent, model version, run, tag or framework, and of the trades that followed each kind of recall."""

from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from memory.inputs import fields
from memory.journal.recalled import FAVOURABLE, FEWEST_MEMORIES, TOO_FEW, UNFAVOURABLE
from memory.learning.edge.results import Results
from memory.learning.edge.verdict import UNDECIDED, Edge
from memory.models import Trade
from memory.performance.answers import until_results_change
from memory.performance.frames import Frame
from memory.performance.trade_table import table_of
from memory.selection.filters import NO_RECALL, Filters
from memory.selection.trades import Selection
from memory.words import Mode

By = Literal["agent", "model_version", "run", "tag", "framework", "recall"]
MOST_GROUPS = 200

_LISTS = {"tag": "tag_keys", "framework": "framework_keys"}  # a trade may have several of these
_RECALLS = (FAVOURABLE, UNFAVOURABLE, TOO_FEW, "")
_OBSERVED = (
    "This is an observation and not an experiment: the groups also differ in their markets, dates and strategies."
)
_OF_RUNS = "Two runs are an experiment only if they walked the same prices and differ in one thing."
_EACH_ALONE = (
    "Each verdict is against zero, and not against another group. Among many groups, luck alone makes one look best."
)
_HINDSIGHT = "Tags are given in hindsight. They describe behaviour and show no edge, so no verdict rests on them."
_NOTES = {
    "tag": [_HINDSIGHT, "A trade with several tags counts under each."],
    "framework": ["A trade with several Frameworks counts under each, and their versions are taken together."],
    "recall": [
        "A trade goes by the last recall of its symbol that it cites and that was made before the decision, as that "
        "recall read then. It was favourable if similar setups had made money on average, and unfavourable if not. "
        f"With fewer than {FEWEST_MEMORIES} of them it had too few to say, and is a group of its own.",
        "Trades that a recall talked the agent out of have no result, so this cannot show what memory saved.",
    ],
}


class CompareFilters(Filters):
    by: Annotated[By, fields.any_case()] = "agent"


class Group(NamedTuple):
    name: str | None  # None for the trades that lack the label
    edge: Edge


class Comparison(NamedTuple):
    groups: list[Group]
    notes: list[str]
    warnings: list[str]


@until_results_change
def compare(selection: Selection, by: str) -> Comparison:
    column, warnings = _LISTS.get(by, by), []
    results = Results.of(selection, column)
    parts = _parts(results.trades, column)
    # Under a filter by one tag, the row of another could not open its own trades.
    if by in _LISTS and (asked := dict(selection.lookups).get(f"{column}__contains")):
        parts = {key: part for key, part in parts.items() if key == asked.strip("\n")}
    named = sorted(filter(None, parts), key=lambda key: (-len(parts[key]), key))
    if len(named) > MOST_GROUPS:
        warnings.append(f"Only the {MOST_GROUPS} most traded of {len(named):,} are shown. Narrow the filters for more.")
    if by == "run" and not named and dict(selection.lookups)["mode"] != Mode.BACKTEST:
        warnings.append("None of these trades names a run. Backtests are kept apart, under the mode backtest.")
    groups = []
    for key in filter(parts.__contains__, _RECALLS if by == "recall" else [*named[:MOST_GROUPS], ""]):
        edge = results.edge(parts[key])
        if by == "tag":
            edge = replace(edge, verdict=UNDECIDED, trades_needed=None)
        groups.append(Group(_name(selection, by, key, parts[key]), edge))
    return Comparison(
        groups, [_OF_RUNS if by == "run" else _OBSERVED, *_NOTES.get(by, []), *[_EACH_ALONE] * (by != "tag")], warnings
    )


def _parts(trades: Frame, column: str) -> dict[str, Frame]:
    """Split the trades by a label. Each part keeps their order, and those without it are under the empty key."""
    places = defaultdict(list)
    for label, found in trades.groupby(column, observed=True).indices.items():
        keys = str(label).split("\n") if column in _LISTS.values() else [str(label)]
        for key in set(filter(None, keys)) or {""}:
            places[key].append(found)
    return {key: trades.iloc[np.sort(np.concatenate(found))] for key, found in places.items()}


def _name(selection: Selection, by: str, key: str, part: Frame) -> str | None:
    if not key:
        return NO_RECALL if by == "recall" else None
    if by not in _LISTS:
        return key
    # The table has these with their case folded, so the spelling comes from the first trade.
    first = Trade.objects.get(pk=table_of(selection.account).columns["id"].item(int(part.index[0])))
    spellings: list[str] = first.tags if by == "tag" else [one["name"] for one in first.frameworks]
    return next(name for name in spellings if name.casefold() == key)
