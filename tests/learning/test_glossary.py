from string import ascii_uppercase

import pytest
from django.core.exceptions import ImproperlyConfigured

from memory.journal import glossary
from memory.journal.meanings import key, keys_in, satisfying, terms_in
from memory.journal.setups import setup_of

pytestmark = pytest.mark.anywhere


@pytest.mark.parametrize(
    ("term", "spellings"),
    [
        ("200-period moving average", ["200 DMA", "200dma", "the 200-day moving average", "EMA200"]),
        ("head and shoulders", ["H&S", "h&s", "Head-and-Shoulders"]),
        ("key level", ["S/R", "support and resistance"]),
        ("nonfarm payrolls", ["NFP", "non-farm payrolls", "the jobs report"]),
        ("open interest", ["OI", "open interest"]),
        ("opening range", ["OR", "the initial balance"]),
        ("change of character", ["CHoCH", "(CHoCH)", "market structure shifted"]),
        ("breakout", ["BREAKOUTS", "broke out", "breaking-out", "punched through"]),
        ("failed breakout", ["failed breakout", "fakeout", "failed to break out", "the breakout didn't hold"]),
        ("low volume", ["without volume", "no volume", "volume was very thin"]),
        ("breakdown", ["gave way", "sliced through"]),
        ("Fibonacci", ["61.8%", "the golden pocket"]),
    ],
)
def test_a_phrase_is_one_term_in_any_spelling(term, spellings):
    assert {spelling: terms_in(spelling) for spelling in spellings} == dict.fromkeys(spellings, (term,))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("overbought", "oversold"),
        ("CPI", "NFP"),
        ("liquidity", "liquidations"),
        ("breakout", "failed breakout"),
        ("breakout", "breakdown"),
        ("ripped", "dumped"),
        ("hawkish", "dovish"),
        ("volume", "without volume"),
        ("earnings", "earned"),
        ("hammer", "hammered"),
        ("bored", "boring"),
        ("resistance", "resisted"),
        ("50 DMA", "200 DMA"),
        ("wage spiral", "tilt"),
        ("pounding", "sterling"),
        ("governance", "government"),
        ("positive funding", "negative funding"),
    ],
)
def test_different_things_stay_apart(one, other):
    for asked, had in [(one, other), (other, one)]:
        (term,) = terms_in(asked)
        assert satisfying(term).isdisjoint(keys_in(had))


def test_no_letter_alone_is_a_concept():
    # "a" is passed over, so the spelling "M&A" would make a takeover of every "15m".
    assert [terms_in(letter) for letter in ascii_uppercase] == [()] * 26


def test_a_kind_says_its_broader_concept_and_not_the_other_way_round():
    assert key("consumer prices") in satisfying("inflation") & satisfying("news")
    assert key("inflation") not in satisfying("consumer prices")


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("no breakout", ["no breakout"]),
        ("It didn’t break out", ["no breakout"]),
        ("never retested", ["no retest"]),
        ("the retest never came", ["no retest", "no came"]),
        ("no sign of a pullback", ["sign", "no pullback"]),
        ("no news or divergence", ["no news", "no divergence"]),
        ("no news, breakout", ["no news", "breakout"]),
        ("no news\nbreakout", ["no news", "breakout"]),
        ("no news but a breakout", ["no news", "breakout"]),
        ("no breakout in London", ["no breakout", "london"]),
        ("no-news breakout", ["no news", "breakout"]),
        ("not only a breakout", ["breakout"]),
        ("a fade instead of a breakout", ["fade", "no breakout"]),
        ("breakout or fade", ["breakout", "fade"]),
        ("support gave way", ["breakdown", "support"]),
        ("not", []),
    ],
)
def test_negation_reaches_to_the_end_of_its_clause(text, terms):
    assert list(terms_in(text)) == terms


def test_no_phrase_or_negation_spans_two_texts():
    assert terms_in("why not", "breakout failed") == ("why", "failed breakout")
    assert terms_in("failed", "breakout") == ("failed", "breakout")


@pytest.mark.parametrize(
    ("description", "labels"),
    [
        ("not in an uptrend", ("", "", "", "")),
        ("It isn't very volatile", ("", "", "", "")),
        ("no longer trending, range-bound in London", ("london", "ranging", "", "")),
        ("never quiet but bearish", ("", "", "", "down")),
        ("non-trending quiet Tokyo", ("asian", "", "low", "")),
        ("no breakout in New York, low-vol", ("newyork", "", "low", "")),
    ],
)
def test_a_denied_label_is_not_read(description, labels):
    setup = setup_of({"description": description})
    assert (setup.session, setup.regime, setup.volatility, setup.trend) == labels


SMALL = """
[words]
ignored = "the"
capitals = ""
common = ""
whole = ""
[forms]
[themes]
[kinds]
[definitions]
[concepts]
gap = "hole"
"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL + 'void = "holes"', "'holes' is a spelling of both 'gap' and 'void'"),
        (SMALL + 'void = "the"', "has no word to match on"),
        (SMALL + '"gap + void" = "chasm"', "'void' is not among the concepts"),
        (SMALL + 'void = ["chasm"]', "one text, with commas"),
        (SMALL.replace("[definitions]", '[definitions]\nvoid = "a hole"'), "'void' is not among the concepts"),
        (SMALL.replace("[definitions]", "[definitions]\ngap = 1"), "1 must be one text"),
        (SMALL + "void =", "cannot be read"),
        (SMALL.replace("[kinds]", ""), "lacks 'kinds'"),
    ],
)
def test_a_faulty_glossary_is_refused_with_its_cause(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(glossary, "PATH", tmp_path / "glossary.toml")
    glossary.PATH.write_text(text)
    with pytest.raises(ImproperlyConfigured, match=cause):
        glossary.glossary.__wrapped__()
