"""The three kinds of file that can be uploaded. Each calls its command's service, for a preview or for real."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, ClassVar

from django.urls import reverse

from memory.admin.upload.columns import Picker
from memory.admin.upload.form import UploadForm
from memory.amounts import counted
from memory.errors import Invalid, Problem
from memory.evaluation.prices.intervals import interval_name
from memory.evaluation.prices.store import moment
from memory.facts.actor import Actor
from memory.importers.candles import holds_candles
from memory.importers.closing import FIRST_TRADES, replacements_in_words
from memory.importers.days import days_in_words
from memory.importers.importing import ImportOptions, import_statements, parse_statement
from memory.importers.legacy.migrating import is_legacy, migrate
from memory.importers.prices import PriceOptions, import_candles, parse_candles, preview_candles
from memory.importers.report import ReadFile, in_words
from memory.importers.table.choices import glimpse_of, remember, remembered
from memory.inputs.zones import zone
from memory.models import Account
from memory.words import Mode

_MOST_LISTED = 20


@dataclass(frozen=True)
class Outcome:
    title: str
    warnings: list[str]
    lines: list[str]
    done: str  # what is said once it is stored
    url: str  # where to look at it then
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Kind:
    NAME: ClassVar[str]
    OPTIONS: ClassVar[set[str]]  # the fields of the form that it reads

    account: Account
    actor: Actor
    files: list[tuple[str, bytes]]
    form: UploadForm
    options: ImportOptions
    price_options: PriceOptions
    pickers: dict[str, Picker] = field(default_factory=dict)  # by the digest of their headings

    def read(self) -> None:
        """Raises a Problem for a file that is refused."""

    def run(self, *, dry_run: bool) -> Outcome:
        raise NotImplementedError

    def activity(self, mode: str) -> str:
        return f"{reverse('activity')}?account={self.account.name}&mode={mode}"

    @property
    def shown_zone(self) -> tzinfo:
        """The file's, so that a person can hold the times against it."""
        return zone(self.options.timezone) if self.options.timezone else self.account.settings.zone


class Trades(Kind):
    NAME = "trades"
    OPTIONS = set(UploadForm.base_fields) - {"interval"}

    def read(self) -> None:
        self.statements = [self._read(name, data) for name, data in self.files]

    def _read(self, name: str, data: bytes) -> ReadFile:
        glimpse = glimpse_of(data, self.options.encoding)
        if glimpse is None or self.form.cleaned_data["map"]:
            return parse_statement(name, data, self.account, self.options)
        picker = Picker(name, glimpse, remembered(self.account, glimpse), self.form.data)
        needs_picker = picker.is_posted or bool(picker.remembered)
        try:
            options = self.options.model_copy(update={"map": picker.columns() | self.options.map})
            file = parse_statement(name, data, self.account, options)
            needs_picker |= file.statement.format.startswith("table-of-") or _names_columns(*file.statement.warnings)
        except Problem as problem:
            needs_picker |= problem.field == "map" or _names_columns(problem.message)
            raise
        finally:
            if needs_picker:
                self.pickers.setdefault(glimpse.digest, picker)
        return file

    def run(self, *, dry_run: bool) -> Outcome:
        options = self.options.model_copy(update={"dry_run": dry_run})
        report = import_statements(account=self.account, actor=self.actor, files=self.statements, options=options)
        for picker in () if dry_run else self.pickers.values():
            remember(self.account, picker.glimpse, picker.columns())
        first, *lines = (line.strip() for line in (*in_words(report, self.account), *replacements_in_words(report)))
        return Outcome(
            title=f"{report['format']}, as {report['mode']} trades",
            warnings=report["warnings"],
            lines=lines,
            done=". ".join(line.rstrip(".") for line in (first, *lines)) + ".",
            url=self.activity(report["mode"].partition(",")[0]),
            details={
                "days": report["days"] and report["days"] | {"text": days_in_words(report["days"])},
                "trades": [trade | self._times(trade) for trade in report["first_trades"]],
                "sources": list(dict.fromkeys(filter(None, (file.statement.account for file in self.statements)))),
            },
        )

    def _times(self, trade: dict[str, Any]) -> dict[str, tuple[str, str]]:
        """Return each time on the file's clock, and on the account's if that shows another."""
        own, times = self.account.settings.zone, {}
        for name in ("opened", "closed"):
            if (at := trade[f"{name}_at"]) and trade["dated"]:
                times[name] = (f"{at.astimezone(own):%Y-%m-%d}", "")
            elif at:
                theirs, ours = _on_the_clock(at, self.shown_zone), _on_the_clock(at, own)
                times[name] = (theirs, f"{ours} {own}" if ours != theirs else "")
        return times


class Candles(Kind):
    NAME = "candles"
    OPTIONS = set(PriceOptions.model_fields)

    def read(self) -> None:
        self.parsed = [parse_candles(name, data, self.price_options) for name, data in self.files]

    def run(self, *, dry_run: bool) -> Outcome:
        report = (preview_candles if dry_run else import_candles)(
            account=self.account, actor=self.actor, files=self.parsed
        )
        skipped = [f"Skipped row {one['row']} of {one['file']}: {one['reason']}" for one in report["skipped"]]
        if not (report["candles"] or report["duplicates"]):
            raise Invalid(f"No candle can be stored. {''.join(skipped[:1])}")
        lines = [
            f"{counted(one['candles'], 'new candle')} of {one['symbol']} ({', '.join(one['intervals'])}), "
            f"{one['duplicates']:,} already stored"
            for one in report["batches"]
        ]
        first = sorted((bar for _, bar in self.parsed[0][2].candles), key=lambda bar: bar.ends)[:FIRST_TRADES]
        shown = [(_on_the_clock(moment(bar.starts), self.shown_zone), interval_name(bar.seconds), bar) for bar in first]
        return Outcome(
            title="candles",
            warnings=report["warnings"],
            lines=lines + _some(skipped),
            done=f"Imported into {self.account}: {'; '.join(lines)}.",
            url=f"{reverse('admin:candles')}?account={self.account.name}",
            details={"candles": shown},
        )


class Legacy(Kind):
    NAME = "a tradememory-protocol database"
    OPTIONS = {"mode", "origin"}

    def read(self) -> None:
        if len(self.files) > 1:
            raise Invalid("Upload one tradememory-protocol database at a time.", field="chosen")

    def run(self, *, dry_run: bool) -> Outcome:
        (name, data), mode = self.files[0], self.options.mode or Mode.LIVE
        how: dict[str, Any] = {"mode": mode, "attest_manual": self.options.origin == "manual", "dry_run": dry_run}
        report = migrate(account=self.account, actor=self.actor, name=name, data=data, **how)
        mismatches = [f"The stored hash of {one['trade_id']}: {one['problem']}." for one in report["hash_mismatches"]]
        unreadable = [f"Kept in quarantine as found, {one['id']}: {one['reason']}" for one in report["unreadable"]]
        trades = f"{counted(report['source_rows'], 'trade')}, {report['recorded']:,} of them new"
        return Outcome(
            title=f"{self.NAME}, as {mode} trades",
            warnings=[*report["warnings"], *_some(mismatches), *_some(unreadable)],
            lines=[
                trades,
                *(f"{domain.capitalize()}: {count:,}" for domain, count in report["destinations"].items() if count),
                f"Hashes checked: {report['hashes_checked']:,}. Mismatches: {len(mismatches):,}",
            ],
            done=f"Import {report['import_id']} into {self.account}: {trades}. A copy of the database is in backups.",
            url=self.activity(mode),
        )


def kind_of(files: list[tuple[str, bytes]], encoding: str | None) -> type[Kind]:
    kinds = {
        Legacy if is_legacy(data) else Candles if holds_candles(data, encoding) else Trades: name
        for name, data in files
    }
    if len(kinds) > 1:
        held = ", and ".join(f"{name} holds {kind.NAME}" for kind, name in kinds.items())
        raise Invalid(f"{held}. Upload one kind at a time.", field="chosen")
    return next(iter(kinds))


def _names_columns(*messages: str) -> bool:
    return any("=HEADING" in message or message.endswith("--map") for message in messages)


def _on_the_clock(at: datetime, where: tzinfo) -> str:
    return f"{at.astimezone(where):%a %Y-%m-%d %H:%M:%S}"


def _some(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + [f"And {rest:,} more of those."] * (rest > 0)
