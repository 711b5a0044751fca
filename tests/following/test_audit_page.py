from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import checkpoint_files
from memory.management.files import key_from
from memory.management.following.server import Answer
from memory.management.following.signed import opened
from memory.replay.epochs import start_epoch
from tests.support import document, text_of


def card(browse):
    return " ".join(document(browse.get("/audit/integrity/")).get_element_by_id("followers").text_content().split())


def test_only_a_followers_fetch_counts_as_seen(desk, bot, browse):
    reader = desk.agent("<b>auditor", "reader")
    reader.get("/audit/proof")
    browse.get("/audit/download/", {"format": "checkpoint"})
    size = desk.size
    assert f"no follower has seen{size} of {size}" in card(browse)
    assert f"in no downloaded checkpoint0 of {size}" in card(browse)
    assert "Last download, by owner" in card(browse)
    assert "No follower has fetched" in card(browse)
    assert "No follower" in text_of(browse.get("/audit/overview/"))

    reader.get("/audit/proof", follower="true")
    bot.decide()
    bot.decide()
    shown = card(browse)
    assert f"no follower has seen2 of {size + 2}" in shown
    assert f"Follower <b>auditor, token {reader.token.split('_')[1]}Last fetched" in shown
    assert "No follower has fetched" not in shown
    assert "2 entries that no follower has seen" in text_of(browse.get("/audit/"))
    assert ", 2 unseen" in text_of(browse.get("/audit/overview/"))


def test_a_fetch_in_an_earlier_epoch_vouches_for_nothing_and_the_reason_can_be_proved(desk, browse):
    reader = desk.agent("auditor", "reader")
    key = key_from(reader.get("/audit/proof", follower="true")["key"])
    start_epoch(reason="A new disk", **desk.by_owner)
    assert f"no follower has seen{desk.size} of {desk.size}" in card(browse)
    assert "of another epoch" in card(browse)
    index = reader.get("/audit/proof")["epoch_index"]
    answer = Answer(**reader.get("/audit/proof", index=index))
    assert opened(answer, key, "default").epoch_fact(index, answer)["reason"] == "A new disk"


def test_noting_a_fetch_writes_to_no_table_and_fails_no_request(desk, browse):
    reader = desk.agent("auditor", "reader")
    reader.get("/audit/proof")
    with CaptureQueriesContext(connection) as queries:
        reader.get("/audit/proof", follower="true")
    assert {one["sql"].split()[0] for one in queries} == {"SELECT"}
    folder = checkpoint_files.folder_of("default") / "fetches"
    [record] = folder.iterdir()
    record.write_text("{")
    assert "No follower has fetched" in card(browse)
    record.unlink()
    folder.rmdir()
    folder.touch()
    assert reader.get("/audit/proof", follower="true")["size"] == desk.size
    assert "No follower has fetched" in card(browse)
