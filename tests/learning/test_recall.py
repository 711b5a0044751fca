import math
import random
from datetime import timedelta

import pytest
from django.db import connection

from audit import clock
from memory.models import Trade
from memory.risk.notes import NoteInput, save_note
from tests.support import OMIT, SAMPLES, document, fill, perp, text_of, told


def ago(noon, **length):
    return (noon - timedelta(**length)).isoformat()


def test_a_score_is_the_weighted_sum_of_its_parts(noon, bot):
    bot.remember(21, pnl_r=2.1, confidence=0.7, timestamp=ago(noon, days=60), market_context="quiet Asian range")
    (memory,) = bot.recall("quiet Asian range")["memories"]
    parts = {"outcome": 0.890903, "similarity": 1, "recency": 0.25, "calibration": 0.7}
    assert {name: memory["components"][name] for name in parts} == parts
    assert memory["score"] == 0.776361


def test_without_r_the_outcome_is_pnl_over_the_mean_absolute_pnl(noon, bot):
    bot.remember(30)
    bot.remember(-10)
    parts = [memory["components"] for memory in bot.recall()["memories"]]
    assert [one["outcome"] for one in parts] == [0.817574, 0.377541]  # the logistic of 1.5 and of −0.5
    assert {one["calibration"] for one in parts} == {one["similarity"] for one in parts} == {0.5}


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("quiet Asian range", "fade"),
        ("violent London breakout", "break"),
        ("calm, ranging Tokyo hours", "fade"),
        ("BREAKOUTS", "break"),
        ("亞洲盤整", "chinese"),
    ],
)
def test_the_words_of_the_context_choose_the_trade(noon, bot, asked, expected):
    bot.remember(trade_id="fade", market_context="A quiet Asian range")
    bot.remember(trade_id="break", market_context="Violent breakout at the London open")
    bot.remember(trade_id="chinese", market_context="亞洲時段盤整")
    bot.remember(trade_id="other", market_context="Gap after the payrolls")
    assert bot.recalled(asked)[0] == expected


def test_winners_come_with_the_similar_losses_and_the_base_rate(noon, bot):
    for number in range(4):
        bot.remember(20, pnl_r=2, trade_id=f"win{number}")
    for number in range(6):
        bot.remember(-10, pnl_r=-1, trade_id=f"loss{number}")
    bot.remember(-50, pnl_r=-5, trade_id="unlike", market_context="quiet Asian range")
    reply = bot.recall("London breakout", limit=3)
    assert [memory["memory_id"] for memory in reply["memories"]] == ["win3", "win2", "win1"]
    assert [memory["memory_id"] for memory in reply["similar_losses"]] == ["loss5", "loss4", "loss3"]
    base = reply["base_rate"]
    assert (base["n"], base["wins"], base["mean_r"], base["net"], reply["scored"]) == (10, 4, 0.2, {"USD": 20}, 11)
    assert base["wilson"] == pytest.approx([0.1682, 0.6873], abs=1e-4)
    assert bot.recalled("London breakout", order="losses_first", limit=8)[5:] == ["loss0", "unlike", "win3"]


def test_a_lesson_from_the_future_is_not_recalled(bot):
    bot.trade(-5, trade_id="may", timestamp="2026-05-01T09:00:00Z", closed="2026-05-04T09:00:00Z")
    early = bot.recall(at="2026-05-03T00:00:00Z", memory_types=OMIT)
    assert (early["memories"], early["similar_losses"], early["affective_state"]) == ([], [], None)
    assert bot.recall(at="2026-06-03T09:00:00Z")["memories"][0]["components"]["recency"] == 0.5


def test_as_of_recalls_what_was_known_then(noon, desk, bot):
    bot.remember(trade_id="known")
    with clock.stopped_at(noon + timedelta(days=1)):
        bot.remember(trade_id="late", timestamp=ago(noon, days=5))
        desk.void("known")
        assert bot.recalled() == ["late"]
        assert bot.recalled(as_of=noon.isoformat()) == ["known"]
        assert bot.recalled(as_of="2020-01-01") == []


def test_every_door_leads_to_memory(desk, bot, feed):
    bot.trade(5, trade_id="decided")
    bot.post("/trade/record_batch", {"records": [told(trade_id="batched") | {"op": "remember"}]})
    feed.fills(fill(1, "buy", 1, 10, symbol="xauusd.std"), fill(2, "sell", 1, 11, symbol="xauusd.std"))
    bot.decide(trade_id="still open")
    assert set(bot.recalled()) == {"decided", "batched", "fill:1"}
    desk.load(SAMPLES / "mt4.htm")
    closed = Trade.objects.current().filter(status="closed").exclude(import_id="")
    assert (
        {trade.key for trade in closed if trade.key in bot.recalled(symbol=trade.symbol)}
        == {t.key for t in closed}
        != set()
    )


def test_no_automated_or_quarantined_perp_and_no_other_mode_or_account_is_recalled(open_desk, bot, feed, assistant):
    coin = {"symbol": "BTC-PERP"}
    assert bot.remember(**coin)["memory_layers"] == ["trade_records"]
    assistant.remember(-1, **coin)
    feed.fills(perp(1, "buy", 1, 10), perp(2, "sell", 1, 9))
    assistant.close(assistant.confirmed(mode="paper", trade_id="paper"))
    stranger = open_desk("other").agent("helper", "assistant")
    stranger.close(stranger.confirmed())
    reply = bot.recall(**coin, memory_types=["episodic", "semantic", "procedural"], domain="all")
    assert [reply[name] for name in ("memories", "similar_losses", "knowledge", "behaviors")] == [[]] * 4
    assert (reply["base_rate"]["n"], bot.get("/owm/state")["closed_trades"]) == (0, 0)
    assert bot.recalled(**coin, mode="paper") == ["paper"]


def test_late_evidence_moves_a_trade_into_memory_and_out_again(bot, feed):
    feed.fills(perp(1, "buy", 1, 10), perp(2, "sell", 1, 9))
    assert bot.recalled(symbol="BTC-PERP") == []
    feed.fills(perp(1, "buy", 1, 10, sources=["manual_web"]))
    assert bot.recalled(symbol="BTC-PERP") == ["fill:1"]
    feed.fills(perp(1, "buy", 1, 10, sources=["autopilot"]))
    assert bot.recalled(symbol="BTC-PERP") == []


def test_hard_notes_come_first(desk, bot):
    for statement, kind, tickers in [
        ("Gold gaps on Sundays.", "fact", ["XAUUSD"]),
        ("Never short oil.", "constraint", ["WTI"]),
        ("No trades before CPI.", "constraint", []),
        ("Keep gold small.", "constraint", ["XAU"]),
    ]:
        save_note(note=NoteInput(statement=statement, fact_type=kind, tickers=tickers), **desk.by_owner)
    name, notes = next(iter(bot.recall().items()))
    assert name == "notes"
    assert [(note["statement"], note["hard"]) for note in notes] == [
        ("No trades before CPI.", True),
        ("Keep gold small.", True),
        ("Gold gaps on Sundays.", False),
    ]


def test_a_decision_that_cites_a_recall_gets_its_methodologies(desk, assistant, browse):
    for name, description in [("London breakout", "The first close outside"), ("Fade", "Sell the edge of a range")]:
        assistant.post("/methodology/save", {"name": name, "description": description})
    assistant.remember(-10, trade_id="earlier")
    assert assistant.recall("London drift")["methodologies"] == []
    recall_id = assistant.recall("a clean breakout")["recall_id"]
    assistant.post("/methodology/save", {"name": "London breakout", "description": "Changed since"})

    assistant.decide(trade_id="cites", recall_ids=[recall_id])
    assert desk.trade("cites").frameworks == [{"name": "London breakout", "version": 1}]
    for changes, warning in [
        ({"symbol": "EURUSD"}, "was about XAUUSD"),
        ({"executed": True}, "before the execution"),
        ({"recall_ids": ["RC-1"]}, "no recall 'RC-1'"),
    ]:
        reply = assistant.decide(**{"recall_ids": [recall_id]} | changes)
        assert (desk.trade(reply["trade_id"]).frameworks, warning in reply["warnings"][0]) == ([], True)

    desk.void("earlier")
    page = text_of(browse.get("/trades/default/cites/"))
    assert page.index(f"Recalled {recall_id}") < page.index("earlier-10.00") < page.index("Decision")


def test_a_recall_is_a_fact_which_a_reader_may_not_make_and_a_key_repeats(desk, bot):
    bot.remember()
    first = bot.recall("London", key="once")
    assert (
        desk.entries()[first["receipt"]["index"]].body["memories"][0]["memory_id"] == first["memories"][0]["memory_id"]
    )
    bot.remember(99)
    assert bot.recall("London", key="once") == first | {"duplicate": True}
    desk.agent("auditor", "reader").recall(expect=403)


def test_the_page_shows_each_part_and_records_nothing(noon, desk, bot, browse):
    bot.remember(21, pnl_r=2.1, confidence=0.7, trade_id="<b>", market_context="<script>quiet</script> range")
    size = desk.size
    page = browse.get("/learned/recall/", {"symbol": "xauusd", "market_context": "quiet range"})
    cells = document(page).xpath("//*[@id='memories']//tbody/tr[1]/td")
    assert [cell.text_content() for cell in cells] == ["+2.10R", "0.926", "0.89", "1.00", "1.00", "0.70"]
    assert (desk.size, b"<script>quiet" in page.content) == (size, False)
    assert browse.get("/learned/recall/", {"symbol": "X", "at": "soon"}).status_code == 400


WORDS = ["gap", "retest", "no retest", "news", "CPI", "overbought", "upper band", "apples"]
# The glossary, as far as it bears on those.
SATISFIED_BY = {"news": {"CPI"}}
RELATED = {"overbought": {"upper band"}, "upper band": {"overbought"}}
CONTRARY = {"retest": "no retest", "no retest": "retest"}
LABELS = {
    "session": ["asian", "london"],
    "regime": ["calm_drift", "stormy"],
    "volatility": ["normal", "odd"],
    "trend": ["flat", "mixed"],
}


def naive_coverage(had, asked):
    def has(word):
        return word in had or bool(SATISFIED_BY.get(word, set()) & had)

    contradicts = any(CONTRARY.get(word) in had - asked and not has(word) for word in asked)
    weights = {word: 1 if word == "apples" else 2 for word in asked}
    near = {word for word in asked if RELATED.get(word, set()) & had and not contradicts}
    credits = {word: 1 if has(word) else 1 / 3 if word in near else 0 for word in asked}
    return sum(weights[word] * credits[word] for word in asked) / sum(weights.values())


def naive_score(trade, query, everything, now):
    """The documented formula, one trade at a time."""
    usual = sum(abs(one["pnl"]) for one in everything) / len(everything)
    result = trade["pnl"] / usual if trade["r"] is None else trade["r"]
    parts = [(0.4, naive_coverage(trade["words"], query["words"]))] if query["words"] else []
    for name, weight in {"regime": 0.15, "session": 0.15, "direction": 0.1, "volatility": 0.1, "trend": 0.05}.items():
        if query[name]:
            parts.append((weight, 0.5 if trade[name] is None else trade[name] == query[name]))
    if query["atr"]:
        parts.append((0.05, min(trade["atr"], query["atr"]) / max(trade["atr"], query["atr"]) if trade["atr"] else 0.5))
    similarity = sum(w * part for w, part in parts) / sum(w for w, _ in parts) if parts else 0.5
    recency = 0.5 ** ((now - trade["closed"]) / timedelta(days=30))
    calibration = 0.5 if trade["confidence"] is None else 1 - abs(trade["confidence"] - (trade["pnl"] > 0))
    return 0.4 / (1 + math.exp(-result)) + 0.3 * similarity + 0.2 * recency + 0.1 * calibration


@pytest.mark.parametrize("seed", range(3))
def test_the_fast_recall_equals_a_naive_one(noon, desk, bot, seed):
    chance = random.Random(seed)

    def setup():
        labels = {name: chance.choice([*options, None]) for name, options in LABELS.items()}
        return labels | {
            "words": set(chance.sample(WORDS, chance.randrange(4))),
            "atr": chance.choice([None, 20, 35, 80]),
        }

    trades = {}
    for round_ in range(4):
        records = []
        for number in range(12):
            pnl, name = chance.choice([-1, 1]) * chance.randint(10, 300), f"{round_}-{number}"
            trade = trades[name] = setup() | {
                "pnl": pnl,
                "r": chance.choice([None, pnl / 100]),
                "confidence": chance.randint(1, 99) / 100,
                "direction": chance.choice(["long", "short"]),
                "closed": noon - timedelta(minutes=chance.randrange(1, 300_000)),
            }
            context = {key: trade[key] for key in (*LABELS, "atr")} | {
                "price": 1,
                "description": ", ".join(trade["words"]),
            }
            entry = {"symbol": "XAUUSD", "strategy": "S", "reasoning": "Why not.", "timestamp": ago(noon, days=400)}
            entry |= {"market_context": context, "direction": trade["direction"], "confidence": trade["confidence"]}
            close = {"exit_price": 1, "pnl": pnl, "pnl_r": trade["r"], "exit_timestamp": trade["closed"].isoformat()}
            records += [
                entry | {"op": "record_decision", "trade_id": name},
                close | {"op": "record_outcome", "trade_id": name},
            ]
        bot.post("/trade/record_batch", {"records": records})
        desk.void(voided := chance.choice(sorted(trades)))
        del trades[voided]

        for _ in range(4):
            query = setup() | {"direction": chance.choice(["long", "short", None])}
            at = chance.choice([noon, noon - timedelta(days=60)])
            eligible = {name: trade for name, trade in trades.items() if trade["closed"] <= at}
            scores = {name: naive_score(trade, query, list(eligible.values()), at) for name, trade in eligible.items()}
            stated = {name: query[name] for name in ("session", "volatility", "trend", "direction")}
            stated |= {"context_regime": query["regime"], "context_atr_d1": query["atr"], "at": at.isoformat()}
            found = bot.recall(", ".join(query["words"]), limit=7, **stated)["memories"]
            expected = sorted(scores, key=scores.get, reverse=True)[:7]
            assert [one["memory_id"] for one in found] == expected
            assert [one["score"] for one in found] == pytest.approx([scores[name] for name in expected], abs=1e-6)


def test_an_earlier_question_does_not_change_a_later_answer(noon, bot, monkeypatch):
    monkeypatch.setattr("memory.learning.episodes._MOST_KEPT", 3)
    bot.remember(trade_id="said", market_context="zebra", session="london")
    bot.remember(trade_id="noted", market_context="okapi", session="asian", reflection="zebra")

    def alike(text, **more):
        return {one["memory_id"]: one["components"]["similarity"] for one in bot.recall(text, **more)["memories"]}

    for _ in range(2):
        assert alike("zebra") == {"said": 1, "noted": 0}
        assert alike("zebra", search_in=["lessons"]) == {"said": 0, "noted": 1}
        assert alike("", session="asian") == {"said": 0, "noted": 1}
        assert alike("", session="london") == {"said": 1, "noted": 0}


def test_a_query_of_a_hundred_words_is_scored_like_a_short_one(noon, bot):
    words = [f"zq{first}{second}x" for first in "bcdfghjklm" for second in "bcdfghjklm"]
    bot.remember(market_context=" ".join(words[:75]), direction="long")
    (memory,) = bot.recall(" ".join(words), direction="long")["memories"]
    assert memory["components"]["similarity"] == 0.8  # (0.4 × 0.75 + 0.1) / 0.5


def test_a_year_old_best_match_is_found_among_100_000_memories(noon, desk, bot):
    bot.remember(20, pnl_r=2, trade_id="old", market_context="violent London breakout", timestamp=ago(noon, days=365))
    bot.remember(20, pnl_r=2, trade_id="new", market_context="quiet Asian range")
    # Copied as rows, since recording each would take minutes.
    desk.tampered = True
    columns = ", ".join(f'"{field.column}"' for field in Trade._meta.fields if field.name not in ("id", "key"))
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 99998) "
            f"""INSERT INTO memory_trade ("key", {columns}) SELECT 'copy' || n, {columns} """
            """FROM memory_trade, copies WHERE "key" = 'new'"""
        )
    reply = bot.recall("violent London breakout")
    assert (reply["scored"], reply["memories"][0]["memory_id"], reply["base_rate"]["n"]) == (100_000, "old", 1)


@pytest.mark.parametrize(
    ("context", "stated", "similar"),
    [
        ("London breakout above the Asian high with strong volume", {}, 3),
        ("London fade", {"context_regime": "ranging", "direction": "long"}, 0),
        ("violent London breakout", {"direction": "short"}, 0),
        ("", {"session": "asian", "context_regime": "ranging"}, 0),
        ("", {"session": "london"}, 3),
    ],
)
def test_a_base_rate_takes_agreement_and_not_the_lack_of_a_difference(bot, context, stated, similar):
    for number in range(3):
        bot.remember(-10 - number, market_context="violent London breakout")
    bot.remember(10, market_context="earnings gap fill")
    assert bot.recall(context, **stated)["base_rate"]["n"] == similar


def test_knowledge_pools_the_spellings_of_one_symbol(bot):
    for pnl, symbol in [(5, "US30"), (6, "US30m"), (7, "US30.a"), (-8, "US30.cash")]:
        bot.remember(pnl, symbol=symbol, market_context="breakout")
    (sentence,) = bot.recall(symbol="US30", memory_types=["semantic"])["knowledge"]
    assert sentence.startswith("Swing on US30 won 3 of 4 trades")
