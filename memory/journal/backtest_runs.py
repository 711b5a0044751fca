"""The name of a backtest run. Release 0.1.0 kept `run` as an unknown field, whatever it held."""

import json
from datetime import date
from typing import Any, Self

from pydantic import Field, TypeAdapter, ValidationError, ValidatorFunctionWrapHandler, model_validator

from memory import words
from memory.inputs import fields
from memory.inputs.other_names import Lenient
from memory.inputs.schema import Request

_NAME: TypeAdapter[str] = TypeAdapter(fields.Id, config={"defer_build": True})

WITHOUT_A_CLOCK = "It names a run and no at, so it goes by the real time, and not by the run's."


def run_named(sent: Any) -> str | None:
    try:
        return _NAME.validate_python(sent)
    except ValidationError:
        return None


def own_run(run: str | None, mode: str) -> str:
    """Return the run that keeps something apart. Outside the mode backtest a run is only a label."""
    return (run or "") if mode == words.Mode.BACKTEST else ""


def run_among(unknown_fields: str | None) -> str:
    """Return the run in a fact that was recorded before `run` was a field."""
    if not unknown_fields or '"run"' not in unknown_fields:
        return ""
    return run_named(json.loads(unknown_fields).get("run")) or ""


class OfARun(Lenient):
    """A request that may name its run."""

    run: fields.Label | None = Field(None, description="Names a backtest run. Send mode backtest with it.")

    @model_validator(mode="wrap")
    @classmethod
    def _read_run(cls, data: Any, check: ValidatorFunctionWrapHandler) -> Self:
        if not isinstance(data, dict) or "run" not in data:
            request: Self = check(data)
            return request
        name = run_named(data["run"])
        request = check(data | {"run": name})
        if name is None or name != data["run"]:
            # A repeat is known by what was sent, as it was while this was an unknown field.
            request.__pydantic_extra__ = (request.model_extra or {}) | {"run": data["run"]}
        return request

    @classmethod
    def also_reads(cls, name: str) -> bool:
        return name == "run" or super().also_reads(name)

    def unknown_fields(self, fate: str) -> list[str]:
        warnings = super().unknown_fields(fate)
        if self.run is None and (self.model_extra or {}).get("run") not in (None, ""):
            warnings.append("run was kept and not used: it must be a name of up to 200 characters, on one line.")
        return warnings


class InARun(Request):
    """A question that may be about one backtest run. Whatever derives from it has a `mode`."""

    run: fields.Id | None = Field(None, description="Only this backtest run. It implies mode backtest.")

    @model_validator(mode="before")
    @classmethod
    def _imply_backtest(cls, data: Any) -> Any:
        if isinstance(data, dict) and run_named(data.get("run")) and not data.get("mode"):
            return data | {"mode": words.Mode.BACKTEST.value}
        return data

    @property
    def own_run(self) -> str:
        return own_run(self.run, vars(self)["mode"])

    def unknown_fields(self, fate: str) -> list[str]:
        warnings = super().unknown_fields(fate)
        if self.run and not self.own_run:
            warnings.append(f"run was ignored: only mode backtest has runs, and this is mode {vars(self)['mode']}.")
        return warnings


class OnARunsClock(InARun):
    """A request about the present, which for a run is the time that it gives."""

    at: fields.DateOrTime | None = Field(None, description="With run: the time on its own clock.")

    @property
    def own_time(self) -> date | None:
        return self.at if self.own_run else None

    def unknown_fields(self, fate: str) -> list[str]:
        warnings = super().unknown_fields(fate)
        if self.at and not self.own_run:
            warnings.append("at was ignored: only a backtest run has a clock of its own. Send run with it.")
        if self.own_run and not self.at:
            warnings.append(WITHOUT_A_CLOCK)
        return warnings


def run_cautions(run: str | None, mode: str) -> list[str]:
    if run and mode == words.Mode.LIVE:
        return ["It names a run, but its mode is live, so it counts with real trades. Send mode backtest to part them."]
    return []
