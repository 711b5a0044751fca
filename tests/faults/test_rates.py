import pytest

from memory.operations import rates
from tests.support import decision


@pytest.fixture
def seconds(monkeypatch, settings):
    settings.RATE_LIMIT, settings.RATE_BURST = 0.5, 3
    now = [0.0]
    monkeypatch.setattr(rates, "monotonic", lambda: now[0])
    return now


def test_a_token_over_its_rate_is_told_how_long_to_wait(seconds, desk, bot, feed):
    for _ in range(3):
        bot.summary()
    size = desk.size
    refused = bot.client.post("/trade/record_decision", decision(), "application/json")
    assert (refused.status_code, refused["Retry-After"], refused.json()["error"]["code"]) == (429, "2", "rate_limited")
    assert desk.size == size
    feed.summary()

    seconds[0] += 2
    bot.decide()
    bot.decide(expect=429)


def test_a_long_rest_earns_one_burst(seconds, bot):
    bot.summary()
    seconds[0] += 1000
    assert [bot.client.get("/notes/list").status_code for _ in range(4)] == [200, 200, 200, 429]


def test_the_schema_says_where_to_expect_a_wait(bot):
    paths = bot.get("/api/schema/")["paths"]
    for path in paths.keys() - {"/health", "/ready"}:
        [operation] = paths[path].values()
        assert all("Retry-After" in operation["responses"][status]["headers"] for status in ("429", "503")), path
