"""The fast recall against the manual's formula, worked out one trade at a time."""

import math
import os
import random
from statistics import fmean

import pytest

from memory.learning.meaning.encoder import Unusable, download, encoder
from tests.learning.meaning import tiny_model

WORDS = ["zebra", "okapi", "otter", "beaver", "heron", "breakout", "walrus"]


def tiny_vector(words):
    """Whole numbers up to 127, as they are stored."""
    total = [sum(tiny_model.DIRECTIONS.get(word, (0, 0, 0))[axis] for word in words) for axis in range(3)]
    return [round(127 * part / (max(total) or 1)) for part in total]


def real_vector(words):
    text = " ".join(words).replace("breakout", "breakout price pushes above a level")  # the glossary's definition
    return encoder().vector(text).tolist() if words else [0] * 384


def affirmed(terms):
    return [term for term in terms if not term.startswith("no ")]


def naive_words_parts(query, trades, embedded, vector):
    def closeness(terms):
        one, other = vector(affirmed(query)), vector(affirmed(terms))
        product = sum(a * b for a, b in zip(one, other, strict=True))
        return max((product / (math.hypot(*one) * math.hypot(*other) or 1) - 0.15) / 0.85, 0)

    weights = {term: 2 if "breakout" in term else 1 for term in query}  # the glossary knows no other
    shares = {
        name: sum(weights.get(term, 0) for term in terms) / sum(weights.values()) for name, terms in trades.items()
    }
    known = {name: closeness(terms) for name, terms in trades.items() if terms in embedded}
    parts = {}
    for name, share in shares.items():
        peers = [close for peer, close in known.items() if shares[peer] == share]
        close = known.get(name, max(fmean(peers or [0]), share))
        if any(f"no {term}" in trades[name] or term[3:] in trades[name] for term in query):
            close = 0
        parts[name] = share + (1 - share) * close
    return parts, len(trades) - len(known)


def compare(desk, bot, embed, vector, seed):
    chance, trades, embedded = random.Random(seed), {}, []

    def terms():
        return [chance.choice(["", "", "", "no "]) + word for word in chance.sample(WORDS, chance.randint(1, 3))]

    for round_ in range(4):
        for number in range(6):
            name = f"{round_}-{number}"
            trades[name] = terms()
            bot.remember(trade_id=name, market_context=", ".join(trades[name]), pnl_r=0)
        desk.void(voided := chance.choice(sorted(trades)))
        if round_ % 2 == 0:
            embed()
            embedded = list(trades.values())
        del trades[voided]
        for _ in range(4):
            while not affirmed(query := terms()):
                pass
            parts, lacking = naive_words_parts(query, trades, embedded, vector)
            reply = bot.recall(", ".join(query), limit=100, direction="long")
            # The outcome and the calibration are a half, and the recency and the direction are whole.
            expected = {name: 0.45 + 0.3 * (0.4 * part + 0.1) / 0.5 for name, part in parts.items()}
            scores = {one["memory_id"]: one["score"] for one in reply["memories"]}
            assert (scores, reply["without_vector"]) == (pytest.approx(expected, abs=1e-6), lacking)
            assert list(scores.values()) == sorted(scores.values(), reverse=True)


@pytest.mark.parametrize("seed", range(2))
def test_the_fast_recall_by_meaning_equals_a_naive_one(noon, desk, bot, model, embed, seed):
    compare(desk, bot, embed, tiny_vector, seed)


@pytest.mark.slow
def test_the_default_model_as_a_user_gets_it(noon, desk, bot, embed, settings):
    settings.EMBEDDINGS = "1"
    try:
        download()
    except Unusable as unusable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(unusable.in_full)
    compare(desk, bot, embed, real_vector, 0)

    texts = {"storm": "A hurricane shut the refineries", "broke": "London breakout", "held": "London, no breakout"}
    for trade_id, text in texts.items():
        bot.remember(trade_id=trade_id, symbol="WTI", market_context=text)
    embed()
    reply = bot.recall("a typhoon is coming", symbol="WTI")
    assert (reply["model"], reply["memories"][0]["memory_id"]) == ("Xenova/all-MiniLM-L6-v2", "storm")
    assert (reply["memories"][0]["matched_words"], reply["base_rate"]["n"]) == ([], 0)
    found = {one["memory_id"]: one for one in bot.recall("breakout", symbol="WTI")["memories"]}
    assert [found[name]["similarity_parts"]["words"] for name in ("broke", "held")] == [1, 0]
