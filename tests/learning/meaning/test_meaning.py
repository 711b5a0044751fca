import json
import sys
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memory.jobs import registry
from memory.learning.meaning.encoder import Encoder
from memory.models import Vector
from tests.learning.meaning import tiny_model
from tests.support import text_of


def words_parts(reply):
    return {one["memory_id"]: one["similarity_parts"]["words"] for one in reply["memories"]}


def method_of(reply):
    return reply["method"], reply["model"], reply["without_vector"]


def command(*arguments):
    call_command("embed", *arguments, "--json", stdout=(printed := StringIO()))
    return json.loads(printed.getvalue())


def remember(bot, **texts):
    for trade_id, text in texts.items():
        bot.remember(trade_id=trade_id, market_context=text)


def test_without_the_setting_a_recall_uses_words_and_gives_no_warning(noon, desk, bot):
    remember(bot, a="zebra")
    reply = bot.recall("okapi")
    assert (method_of(reply), reply["warnings"], words_parts(reply)) == (("words", None, None), [], {"a": 0})
    assert desk.entries()[-1].body["method"] == "words"
    with pytest.raises(CommandError, match="Set TRADEMEMORY_EMBEDDINGS"):
        command()


def test_the_model_finds_what_shares_no_word_and_the_base_rate_stays(noon, desk, bot, model, embed, browse):
    remember(bot, same="okapi", alike="zebra", other="otter", half="zebra otter")
    embed()
    reply = bot.recall("okapi")
    assert words_parts(reply) == {"same": 1, "alike": 1, "other": 0, "half": 0.65542}  # (√½ − 0.15) ÷ 0.85
    assert (method_of(reply), reply["warnings"], reply["base_rate"]["n"]) == (("meaning", "tiny", 0), [], 1)
    assert [desk.entries()[-1].body[name] for name in ("method", "model")] == ["meaning", "tiny"]
    page = browse.get("/learned/recall/", {"symbol": "XAUUSD", "market_context": "okapi"})
    assert "by meaning, with tiny" in text_of(page)
    assert method_of(bot.recall("", session="london")) == ("words", None, None)


def test_the_model_does_not_undo_a_negation(noon, bot, model, embed):
    remember(bot, broke="zebra breakout", held="zebra, no breakout", unsaid="heron", only="no breakout")
    embed()
    assert words_parts(bot.recall("breakout")) == {"broke": 1, "held": 0, "unsaid": 1, "only": 0}
    assert words_parts(bot.recall("okapi breakout"))["held"] == 0
    assert words_parts(bot.recall("okapi, no breakout")) == {"broke": 0, "held": 1, "unsaid": 0, "only": 0.666667}


def test_the_model_reads_the_definition_of_jargon_unless_it_is_denied(noon, bot, model, embed):
    tiny_model.write(model, {"crypto": (127, 0, 0), "zebra": (127, 0, 0), "otter": (0, 127, 0)})
    remember(bot, jargon="whale", denied="otter, no whale")  # a whale is a "very large crypto holder"
    embed()
    reply = bot.recall("zebra")
    assert (words_parts(reply), reply["base_rate"]["n"]) == ({"jargon": 1, "denied": 0}, 0)
    remember(bot, plain="zebra")
    embed()
    assert words_parts(bot.recall("whales"))["plain"] == 1


def test_a_search_of_lessons_uses_words_and_says_so(noon, bot, model, embed):
    bot.remember(trade_id="a", market_context="zebra", reflection="otter")
    embed()
    assert words_parts(bot.recall("beaver")) == {"a": 0}
    reply = bot.recall("okapi", search_in=["entry", "lessons"])
    assert (reply["method"], words_parts(reply), "reads no lessons" in reply["warnings"][-1]) == (
        "words",
        {"a": 0},
        True,
    )


def test_only_the_job_reads_trades_and_each_text_once(noon, desk, bot, model, embed, monkeypatch):
    embed()
    read, vector = [], Encoder.vector
    monkeypatch.setattr(Encoder, "vector", lambda self, text: read.append(text) or vector(self, text))
    bot.remember(market_context="zebra", reflection="heron")
    bot.remember(market_context="zebra", entry_price=1999)
    assert read == []
    assert bot.recall("otter")["without_vector"] == 2
    size = desk.size
    embed(), embed()
    assert (read, desk.size, Vector.objects.count()) == (["otter", "zebra"], size, 1)


def test_a_trade_without_a_vector_is_counted_and_ranks_with_its_peers(noon, bot, model, embed):
    remember(bot, near="zebra", far="otter")
    embed()
    remember(bot, new="heron", exact="okapi")
    reply = bot.recall("okapi")
    assert (words_parts(reply), reply["without_vector"]) == ({"exact": 1, "near": 1, "new": 0.5, "far": 0}, 2)
    embed()
    reply = bot.recall("okapi")
    assert (words_parts(reply)["new"], reply["without_vector"]) == (0, 0)


def test_a_repeat_is_the_first_answer_whatever_has_been_embedded_or_switched_since(noon, bot, model, embed, settings):
    remember(bot, old="zebra")
    embed()
    remember(bot, new="otter")
    first = bot.recall("okapi", key="meaning")
    embed()
    assert bot.recall("okapi", key="meaning") == first | {"duplicate": True}

    settings.EMBEDDINGS = ""
    again, by_words = bot.recall("okapi", key="meaning"), bot.recall("okapi", key="words")
    assert (method_of(again), "scored by words alone" in again["warnings"][0]) == (("meaning", "tiny", 1), True)
    settings.EMBEDDINGS = str(model)
    assert bot.recall("okapi", key="words") == by_words | {"duplicate": True}


def test_lost_vectors_are_made_again_and_other_files_get_their_own(noon, bot, model, embed, settings, tmp_path):
    remember(bot, a="zebra")
    embed()
    assert words_parts(bot.recall("okapi")) == {"a": 1}
    Vector.objects.all().delete()
    assert command() == {"model": "tiny", "made": {"default": 1}}
    assert command()["made"] == {"default": 0}

    (tmp_path / "newer").mkdir()
    settings.EMBEDDINGS = str(tiny_model.write(tmp_path / "newer/tiny", {"zebra": (0, 9, 0), "okapi": (9, 0, 0)}))
    assert bot.recall("okapi")["without_vector"] == 1
    embed()
    assert (words_parts(bot.recall("okapi")), Vector.objects.count()) == ({"a": 0}, 2)


def test_a_damaged_vector_is_named_and_can_be_mended(noon, bot, model, embed):
    remember(bot, a="zebra")
    embed()
    Vector.objects.update(values=b"1")
    assert "A stored vector is damaged" in bot.recall("okapi")["warnings"][0]
    assert command("--afresh")["made"] == {"default": 1}
    assert words_parts(bot.recall("okapi")) == {"a": 1}


def test_a_long_history_takes_several_turns_newest_first(noon, bot, model, embed, monkeypatch):
    monkeypatch.setattr(registry, "_TEXTS_A_TURN", 1)
    remember(bot, old="otter", new="zebra")
    registry.ALARMS["Embedding"].clear()
    embed()
    reply = bot.recall("okapi")
    assert (words_parts(reply)["new"], reply["without_vector"], registry.ALARMS["Embedding"].is_set()) == (1, 1, True)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("no folder", "folder lacks a file"),
        ("no weights", "folder lacks a file"),
        ("model.onnx", "could not be loaded"),
        ("tokenizer.json", "could not be loaded"),
        ("no extra", '"meaning" is not installed'),
    ],
)
def test_a_model_that_cannot_be_used_leaves_words_and_a_warning(noon, desk, bot, model, monkeypatch, fault, said):
    if fault == "no folder":
        model.rename(model.with_name("gone"))
    elif fault == "no weights":
        (model / "model.onnx").unlink()
    elif fault == "no extra":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    else:
        (model / fault).write_text("rubbish")
    remember(bot, a="zebra", b="okapi")
    reply = bot.recall("okapi", key="once")
    (warning,) = reply["warnings"]
    assert (method_of(reply), words_parts(reply)) == (("words", None, None), {"a": 0, "b": 1})
    assert (said in warning, str(model) in warning) == (True, False)
    assert bot.recall("okapi", key="once") == reply | {"duplicate": True}
    assert said in registry.embedding.work(desk.account, {})[0]
    with pytest.raises(CommandError, match=said):
        command()


def test_a_recall_never_downloads(noon, bot, settings, monkeypatch):
    asked = []

    def not_here(name, file, local_files_only):
        asked.append((name, local_files_only))
        raise FileNotFoundError(file)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", not_here)
    settings.EMBEDDINGS = "someone/absent"
    assert "has not been downloaded yet" in bot.recall("okapi")["warnings"][0]
    assert asked == [("someone/absent", True)]
