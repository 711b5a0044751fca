"""An operation: a function from a checked request to a reply."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self, get_type_hints

from pydantic import BaseModel

from memory.errors import Invalid
from memory.facts.actor import TRUSTED_LOCAL, Actor, Right
from memory.inputs.past import AsOf
from memory.inputs.schema import Request
from memory.models import Account
from memory.recording.previews import Answer
from memory.replay.damage import noticing_damage
from memory.selection.filters import Filters, in_mode_of_run
from memory.selection.past import as_it_stood

MAX_BODY_BYTES = 2**20
MAX_BATCH_BYTES = 32 * 2**20
MAX_KEY_LENGTH = 200


class Output(BaseModel):
    """A reply, or a part of one."""

    @classmethod
    def of(cls, source: Any, /, **given: Any) -> Self:
        """Read each required field that is not given from the attribute of that name in `source`."""
        for name in _required(cls) - given.keys():
            given[name] = getattr(source, name)
        return cls(**given)


@cache
def _required(model: type[BaseModel]) -> set[str]:
    return {name for name, field in model.model_fields.items() if field.is_required()}


class Success(Output):
    success: bool = True


class Reply(Success):
    warnings: list[str]


@dataclass(frozen=True)
class Call:
    account: Account
    actor: Actor
    idempotency_key: str | None = None
    answer: Answer = Answer.RELAYED  # to a confirmation, if the door asked the person

    def __post_init__(self) -> None:
        if len(self.idempotency_key or "") > MAX_KEY_LENGTH:
            raise Invalid(f"Idempotency-Key is longer than {MAX_KEY_LENGTH} characters.", field="Idempotency-Key")

    @property
    def by(self) -> dict[str, Any]:
        return {"account": self.account, "actor": self.actor}

    @property
    def writing(self) -> dict[str, Any]:
        """The arguments of a service that recognises a repeat by its key."""
        return self.by | {"idempotency_key": self.idempotency_key}

    @property
    def is_trusted_local(self) -> bool:
        return self.actor.via == TRUSTED_LOCAL


@dataclass(frozen=True)
class Operation:
    run: Callable[[Call, Any], BaseModel]
    schema: type[Request]
    replies: type[BaseModel]
    right: Right | None  # None if it records nothing
    refusal: type[BaseModel] | None
    keyed: bool  # it takes an idempotency key
    max_bytes: int

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.run) or ""

    def __call__(self, call: Call, read: Callable[[], Any]) -> BaseModel:
        # A caller that may not write hears that, and not what is wrong with its request.
        if self.right:
            call.actor.require(self.right)
        request = self.schema.parse(read())
        as_of = request.as_of if isinstance(request, AsOf) else None
        with noticing_damage(call.account), as_it_stood(call.account, as_of) as account:
            if isinstance(request, Filters):
                request = in_mode_of_run(account, request)
            return self.run(call if account is call.account else replace(call, account=account), request)


def operation(
    right: Right | None = None,
    *,
    replies: type[BaseModel] | None = None,
    refusal: type[BaseModel] | None = None,
    keyed: bool = True,
    max_bytes: int = MAX_BODY_BYTES,
) -> Callable[[Callable[[Call, Any], BaseModel]], Operation]:
    """The annotations of `request` and of the result are its schemas, and the docstring tells agents how to use it."""

    def define(run: Callable[[Call, Any], BaseModel]) -> Operation:
        hints = get_type_hints(run)
        is_keyed = keyed and right is not None
        return Operation(run, hints["request"], replies or hints["return"], right, refusal, is_keyed, max_bytes)

    return define
