"""The first steps in a new account. Each is ticked from the record, so nothing is stored for them."""

from typing import Any

from django import template
from django.conf import settings

from audit import clock
from memory.models import Account, Connection, Import, LimitSet, Person, PriceBatch, Token, Trade
from memory.words import ConnectionStatus, TokenKind

register = template.Library()


@register.inclusion_tag("admin/parts/checklist.html")
def checklist(account: Account, user: Person, *, always: bool = False) -> dict[str, Any]:
    """Unless `always`, it folds up once there are trades, and goes when every step is done."""

    def rows(model: Any) -> Any:
        return model.objects.current().filter(account=account)

    is_connected = rows(Connection).exclude(status=ConnectionStatus.REMOVED).exists()
    tokens = rows(Token).filter(revoked_at=None).exclude(expires_at__lte=clock.now())
    done = {
        "balance": account.settings.starting_balance is not None,
        "trades": is_connected or rows(Import).filter(voided=False).exists(),
        "prices": bool(settings.PRICE_PROVIDER) or rows(PriceBatch).filter(voided=False).exists(),
        "limits": any(row.limits for row in rows(LimitSet)),
        "agent": tokens.exclude(kind=TokenKind.MONITOR).exists(),
    }
    return {
        "account": account,
        "user": user,
        "done": done,
        "count": sum(done.values()),
        "is_connected": is_connected,
        "is_shown": always or not (account.settings.sample or all(done.values())),
        "is_open": always or not rows(Trade).exists(),
    }
