from collections import Counter

import jsonschema
import pytest
from django.core.management import call_command
from pydantic import BaseModel

from memory.api.urls import urlpatterns
from memory.facts.base import Part
from tests.support import decision, fill, movement, order, outcome, told


@pytest.fixture
def schema(bot):
    return bot.get("/api/schema/")


@pytest.mark.slow
def test_the_schema_is_valid_openapi(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert (tmp_path / "schema.yaml").read_text().startswith("openapi: 3.1")


def test_the_schema_has_every_route(schema):
    routes = {f"/{route.pattern}".replace("<path:trade_id>", "{trade_id}") for route in urlpatterns}
    assert set(schema["paths"]) == routes - {"/api/schema/", "/api/docs/", "/hooks/"}


def test_requests_and_replies_are_as_the_schema_says(desk, assistant, schema):
    confirmation = order(preview_id=assistant.preview()["preview_id"])
    desk.limit(max_lot_size=1, session_constraints={"london": {"max_trades_per_session": 9}})
    batch = [{"op": "record_decision"} | decision(lot_size=size) for size in (1, 2)]
    for path, body, status in [
        ("/trade/record_decision", decision(trade_id="a"), 200),
        ("/trade/record_decision", decision(lot_size=2), 422),
        ("/trade/record_outcome", outcome("a"), 200),
        ("/trade/record_outcome", outcome("b"), 404),
        ("/trade/record_batch", {"records": batch}, 200),
        ("/trade/preview", decision(**order()), 200),
        ("/trade/confirm", confirmation, 200),
        ("/trade/confirm", confirmation, 409),
        ("/trade/record_fills", {"fills": [fill(1, "sell", 1, 5, market="spot")]}, 200),
        ("/trade/record_cash", {"movements": [movement("1", 5, 0, "transfer")]}, 200),
        ("/trade/annotate", {"trade_id": "a", "tags": ["x"]}, 200),
        ("/decision/record_event", {"decision": "SKIP"}, 200),
        ("/methodology/save", {"name": "Fade"}, 200),
        ("/methodology/list", None, 200),
        ("/owm/plan", {"trigger_type": "t", "trigger_condition": {}, "planned_action": "{}", "reasoning": ""}, 200),
        ("/owm/remember", told(-5), 200),
        ("/owm/recall", {"symbol": "XAUUSD", "market_context": "London"}, 200),
        ("/state/save", {"state": {"warm_memory": {}}}, 200),
        ("/state/load", {"agent_id": "helper"}, 200),
        ("/notes/save", {"statement": "Gold gaps."}, 200),
        *((f"/owm/{name}", None, 200) for name in ("semantic", "behavioral", "state", "plans")),
        *(
            (f"/reflect/{name}", {"mode": "live"}, 200)
            for name in ("run_daily", "get_insights", "discover_patterns", "generate_adjustments")
        ),
        ("/adjustments/query", None, 200),
        ("/trade/query_history", {"limit": 5}, 200),
        ("/risk/get_constraints", {"agent_id": "scout"}, 200),
        *((path, None, 200) for path in ("/trade/get_active", "/activity/list", "/performance/summary", "/health")),
    ]:
        operation = schema["paths"][path]["post" if body else "get"]
        checks = [
            (
                assistant.post(path, body, expect=status) if body else assistant.get(path),
                operation["responses"][str(status)],
            )
        ]
        for value, described in checks + ([(body, operation["requestBody"])] if body else []):
            shape = described["content"]["application/json"]["schema"]
            jsonschema.validate(value, shape | {"components": schema["components"]})


def test_no_two_models_share_a_name_in_the_schema():
    def family(model):
        return {model}.union(*map(family, model.__subclasses__()))

    ours = [one for one in family(BaseModel) if one.__module__.startswith("memory.") and not issubclass(one, Part)]
    ours = [one for one in ours if not one.__module__.startswith("memory.connections.")]  # no route has these
    assert [name for name, count in Counter(one.__name__ for one in ours).items() if count > 1 and name[0] != "_"] == []
