from argparse import ArgumentParser
from typing import Any

from audit import clock
from memory.accounts.token_uses import last_use
from memory.management import base
from memory.models import Token
from memory.words import TokenKind


class Command(base.AccountCommand):
    help = "Create, list or revoke agents' tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        create, revoke, _ = self.actions(
            parser, create="Print a new token. It is shown once.", revoke="Revoke tokens.", list="List the tokens."
        )
        create.add_argument("agent")
        create.add_argument("--kind", type=str.lower, choices=TokenKind.values, default="bot")
        create.add_argument("--expires", metavar="DATE", help="the last day on which it works, or a time")
        revoke.add_argument("which", metavar="ID", help="a token's id, the token, or an agent's name for all of its")

    def run(self, action: str, **options: Any) -> None:
        if action == "list":
            self._list()
            return
        from memory.accounts import tokens  # here, since a list needs neither schemas nor the write path

        if action == "create":
            new = tokens.NewToken.parse({name: options[name] for name in ("agent", "kind", "expires")})
            token = tokens.create_token(account=self.account, actor=self.actor, new=new)
            self.result({"token": token, "account": self.account.name, **dict(new)}, token)
            if new.kind == TokenKind.HOOK:
                self.warn("Send alerts to https://YOUR-SERVER/hooks/ followed by this token.")
            if new.kind == TokenKind.MONITOR:
                self.warn("This token opens only /metrics, which names every account and shows how it is running.")
        else:
            revoked = tokens.revoke_tokens(account=self.account, actor=self.actor, which=options["which"])
            self.result({"revoked": revoked}, f"Revoked {', '.join(revoked)}.")

    def _list(self) -> None:
        ours = Token.objects.current().filter(account=self.account)
        listed = ours.annotate(last_used_at=last_use()).order_by("created_at")
        fields = [*Token.content_fields(), "last_used_at"]
        described = [{"id": one.key} | {name: getattr(one, name) for name in fields} for one in listed]
        rows = []
        for one in listed:
            revoked = f"{one.revoked_at:%Y-%m-%d}" if one.revoked_at else "-"
            used = f"{one.last_used_at:%Y-%m-%d %H:%M} UTC" if one.last_used_at else "-"
            rows.append([one.key, one.agent, one.kind, f"{one.created_at:%Y-%m-%d}", revoked, _expiry(one), used])
        headings = ["ID", "Agent", "Kind", "Created", "Revoked", "Expires", "Last used"]
        self.result({"tokens": described}, *base.table(headings, rows))


def _expiry(token: Token) -> str:
    if token.expires_at is None:
        return "-"
    moment = f"{token.expires_at:%Y-%m-%d %H:%M} UTC"
    return f"{moment} (expired)" if token.expires_at <= clock.now() else moment
