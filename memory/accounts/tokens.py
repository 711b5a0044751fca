"""Agents' tokens. The ledger says what each may do, and a table beside it holds the digest."""

import re
import secrets
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo
from hashlib import sha256
from typing import Annotated

from memory.accounts.facts import TokenIssued, TokenRevoked
from memory.accounts.secrets import digest, new_secret
from memory.accounts.token_uses import uses
from memory.errors import Conflict, Invalid, NotFound, quoted
from memory.facts.actor import HOOK, METRICS, Actor, Right
from memory.facts.callers import Caller, caller_with_digest
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.inputs.zones import day_start
from memory.models import Account, Token, TokenSecret
from memory.words import TokenKind

PREFIX = "tm"

_WITH_SECRET = re.compile(rf"({PREFIX}_[0-9a-f]{{12}})_[\w-]+", re.ASCII)
_OWN_DOORS: dict[str, str] = {TokenKind.HOOK: HOOK, TokenKind.MONITOR: METRICS}


class NewToken(Input):
    agent: fields.Label
    kind: Annotated[TokenKind, fields.any_case()] = TokenKind.BOT
    expires: fields.DateOrTime | None = None


class AlreadyIssued(Conflict):
    pass


def id_for(request_key: str, account: Account, new: NewToken) -> str:
    """The same for each repeat of one request, so that it issues one token."""
    return sha256(f"{request_key} {account.name} {new.agent} {new.kind} {new.expires}".encode()).hexdigest()[:12]


def create_token(*, account: Account, actor: Actor, new: NewToken, token_id: str = "") -> str:
    """Returns the token, which is not stored and cannot be shown again."""
    token_id = token_id or secrets.token_hex(6)
    token = f"{PREFIX}_{token_id}_{new_secret()}"
    with writing(account, actor, Right.MANAGE) as writer:
        if writer.rows.get(Token, token_id):
            raise AlreadyIssued(f"The token {token_id} has already been issued.")
        agent = spelling_of(new.agent, writer.rows.find(Token))
        expires_at = expiry_of(new.expires, writer.settings.zone, writer.now)
        writer.record(TokenIssued(token_id=token_id, agent=agent, kind=new.kind, expires_at=expires_at))
        TokenSecret.objects.create(digest=digest(token), account=account, token_id=token_id)
    return token


def expiry_of(expires: date | datetime | None, zone: tzinfo, now: datetime) -> datetime | None:
    """When a token stops working. A date is the last day on which it works, in the account's time zone."""
    if expires is None:
        return None
    moment = expires if isinstance(expires, datetime) else day_start(expires + timedelta(days=1), zone)
    if moment <= now:
        raise Invalid(f"expires is in the past ({expires.isoformat()}).", field="expires")
    return moment


def spelling_of(agent: str, tokens: Iterable[Token]) -> str:
    """An agent keeps its first spelling, so that its limits count all its trades."""
    return next((token.agent for token in tokens if token.agent.casefold() == agent.casefold()), agent)


def revoke_tokens(*, account: Account, actor: Actor, which: str) -> list[str]:
    """Revoke by id, by the token itself, or all of an agent's. Returns the ids."""
    token_id = id_in(which)
    with writing(account, actor, Right.MANAGE) as writer:
        tokens = writer.rows.find(Token)
        named = [token for token in tokens if token.key == token_id] or [
            token for token in tokens if token.agent.casefold() == which.casefold()
        ]
        if not named:
            raise NotFound(f"The account {account} has no token or agent {quoted(token_id)}.")
        for token in named:
            if token.revoked_at is None:
                writer.record(TokenRevoked(token_id=token.key))
        TokenSecret.objects.filter(token_id__in=[token.key for token in named]).delete()
    return [token.key for token in named]


def caller_with(token: str, via: str) -> Caller | None:
    """Third parties keep a hook's or a monitor's token, so each opens one door, which no other token opens."""
    caller = caller_with_digest(digest(token), via)
    own_door = via if via in _OWN_DOORS.values() else None
    if caller is None or _OWN_DOORS.get(caller.actor.kind) != own_door:
        return None
    uses.note(id_in(token))
    return caller


def without_secrets(text: str) -> str:
    """The text with each token in it cut down to its public id."""
    return _WITH_SECRET.sub(r"\1", text)


def id_in(text: str) -> str:
    parts = text.split("_", 2)
    return parts[1] if len(parts) == 3 and parts[0] == PREFIX else text
