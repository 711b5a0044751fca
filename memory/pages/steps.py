"""Ledger entries as pages show them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from audit import ledger
from audit.proofs.entry import Entry
from memory.facts.base import Fact, fact_of
from memory.journal.checks import Check, checks_of_decision, read_checks
from memory.journal.events import in_words
from memory.journal.facts import EventRecorded
from memory.models import Account, Projection

Pairs = list[tuple[str, str]]

_CHECKS = ("conditions", "conditions_json", "filters", "filters_json")


@dataclass(frozen=True)
class Step:
    """Its template in pages/steps/ is named after its kind."""

    entry: Entry
    fact: Fact
    withdrawn: bool = False
    row: Projection | None = None

    @property
    def template(self) -> str:
        return f"pages/steps/{self.entry.kind.replace('.', '_')}.html"

    @property
    def text(self) -> str:
        return self.entry.data.decode()

    @property
    def summary(self) -> str:
        return in_words(self.fact) if isinstance(self.fact, EventRecorded) else ""

    @property
    def context(self) -> Pairs:
        return list(_flattened(self._json("market_context") or self._json("content")))

    @property
    def unknown_fields(self) -> Pairs:
        return list(_flattened(self._json("unknown_fields")))

    @property
    def source(self) -> Pairs:
        return list(_flattened(json.loads(self.entry.body.get("details", {}).get("source", "{}"))))

    @property
    def params(self) -> Pairs:
        return list(_flattened(json.loads(self.entry.body["order"]["params"])))

    @property
    def query(self) -> dict[str, Any]:
        return self._json("query")

    @property
    def request(self) -> Pairs:
        return list(_flattened({name: value for name, value in self._json("request").items() if value is not None}))

    @cached_property
    def conditions(self) -> list[Check]:
        return self._checks("conditions")

    @cached_property
    def filters(self) -> list[Check]:
        return self._checks("filters")

    def _json(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self.entry.body.get(name, "{}")))

    def _checks(self, name: str) -> list[Check]:
        return checks_of_decision(self._json("content") or self._json("checks"), self._json("market_context"), name)


def steps_at(account: Account, indexes: list[int]) -> list[Step]:
    entries = {entry.index: entry for entry in ledger.read(account.log_id, indexes)}
    return [Step(entries[index], fact_of(entries[index])) for index in indexes]


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """All but the checks that are shown as a table."""
    if not isinstance(value, dict):
        yield " › ".join(path), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return
    for name, inner in value.items():
        if not (name in _CHECKS and len(path) < 2 and read_checks({name: inner}, name.removesuffix("_json"))):
            yield from _flattened(inner, (*path, name))
