"""Replies without what a model does not need for its next step.

Each function names what it leaves out, so a warning, a reason or an id that a reply gains later is kept.
"""

from typing import Any

Body = dict[str, Any]

# These stay when they are null or empty, because that says something: unknown is not zero.
_ALWAYS = {"warnings", "items", "notes", "pnl", "net_pnl", "pnl_r", "r", "fees"}
_OF_A_TRADE = ("id", "instrument", "kind", "explorer_url", "confidence_label", "derived_context", "rubric")
# A trade's flags show only when they differ from these.
_USUAL = {"dated": False, "exit_timed": True, "past_expiry": False, "breached": False, "quality": "complete"}


def whole(body: Body) -> Body:
    return body


def plain(body: Body) -> Body:
    """Without the receipt and what is empty."""
    return _without(body, "receipt")


def check(body: Body) -> Body:
    """Without the whole table of limits. Those that stand in the way are among the violations."""
    return _without(body, "constraints")


def fills(body: Body) -> Body:
    return plain(body) | {"results": [plain(one) for one in body["results"]]}


def activity(body: Body) -> Body:
    items = [_without(trade(one), "origin_reason", "market", "outcome") for one in body["items"]]
    return _without(body) | {"items": items}


def trade(body: Body) -> Body:
    usual = [name for name, value in _USUAL.items() if body.get(name) == value]
    short = _without(body, *_OF_A_TRADE, *usual)
    if "open_pnl" in short:
        short["open_pnl"] = _without(short["open_pnl"])
    # Reflection's lessons and tags stand in for those of a trade that has none, and then need no repeating.
    if " ".join(short.get("reflection_lessons", [])) == short.get("lessons"):
        del short["reflection_lessons"]
    if "tags" in short and short.get("reflection_tags") == short["tags"]:
        del short["reflection_tags"]
    return short


def _without(body: Body, *names: str) -> Body:
    kept = {name: value for name, value in body.items() if name not in names}
    return {name: value for name, value in kept.items() if name in _ALWAYS or value not in (None, "", [], {})}
