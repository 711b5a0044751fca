import hashlib
import io
from datetime import timedelta

import pytest
from django.test import Client
from PIL import Image

from audit import clock
from memory.errors import Problem
from memory.journal.pictures import MOST_BYTES, read_picture
from memory.models import PictureFile
from memory.replay.verify import verify
from tests.admin.journal.forms import errors, journal, save, upload
from tests.support import document, text_of
from tests.support.agreement import assert_all_agree
from tests.support.oversight import browsing_as
from tests.support.pictures import picture
from tests.support.witnesses import brokers_row

CHART = picture(kind="JPEG")
DIGEST = hashlib.sha256(CHART).hexdigest()
ADDRESS = f"/pictures/default/{DIGEST}/"


@pytest.fixture
def pictured(noon, desk, browse):
    brokers_row(desk)
    save(browse, journal("ROW-7"), pictures=[upload(CHART)])
    return desk


def shown(browse, query=""):
    return document(browse.get(f"/trades/default/ROW-7/{query}")).xpath("//*[@id='journal']//img/@src")


def blank(width, height):
    drawn = io.BytesIO()
    Image.new("1", (width, height)).save(drawn, "PNG")
    return drawn.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_the_bytes_decide_the_type_and_not_the_name(kind):
    read = read_picture("chart.svg", picture(kind=kind)).attachment
    assert (read.content_type, read.width, read.height) == (f"image/{kind.lower()}", 32, 20)


def test_a_phones_photo_with_a_second_view_is_a_jpeg():
    photo = picture(kind="MPO", save_all=True, append_images=[Image.new("RGB", (32, 20))])
    assert read_picture("photo.jpg", photo).attachment.content_type == "image/jpeg"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "is not a PNG, JPEG, WebP or GIF"),
        (lambda: b"", "is not a PNG"),
        (lambda: picture(kind="BMP"), "is not a PNG"),
        (lambda: picture(size=(300, 300))[:200], "is damaged or cut short"),
        (lambda: picture().ljust(MOST_BYTES + 1), "is larger than 8 MiB"),
        (lambda: blank(8001, 5000), "has more than 40 million pixels"),
    ],
)
def test_what_is_no_sound_picture_is_refused_by_name(make, reason):
    with pytest.raises(Problem, match=f"'chart.png' {reason}"):
        read_picture("chart.png", make())


def test_one_bad_file_saves_nothing(pictured, browse):
    size, files = pictured.size, [upload(picture("red")), upload(b"<html>", "page.png")]
    assert "'page.png' is not a PNG" in errors(save(browse, journal("ROW-7"), lessons="Wait.", pictures=files))
    assert (pictured.size, PictureFile.objects.count()) == (size, 1)


def test_a_trade_has_twelve_at_most(pictured, browse):
    def twelve():
        return [upload(picture((shade, 0, 0))) for shade in range(12)]

    assert "this one would have 13" in text_of(save(browse, journal("ROW-7"), pictures=twelve()))
    assert PictureFile.objects.count() == 1
    save(browse, journal("ROW-7"), pictures=twelve(), remove_pictures=DIGEST)
    assert len(shown(browse)) == 12


def test_its_digest_is_a_fact_and_members_get_its_bytes_under_their_true_type(pictured, open_desk, browse):
    assert pictured.entries()[-1].body["pictures"][0]["sha256"] == DIGEST
    assert shown(browse) == [ADDRESS]
    served = browse.get(ADDRESS)
    assert (served.content, served["Content-Type"]) == (CHART, "image/jpeg")
    assert served["X-Content-Type-Options"] == "nosniff"
    outsider = browsing_as(open_desk("other"), "trader")
    assert [outsider.get(path).status_code for path in (ADDRESS, ADDRESS.replace("default", "other"))] == [404, 404]
    assert Client().get(ADDRESS).url.startswith("/signin/")


def test_a_removal_is_a_fact_and_the_past_still_shows_it(noon, pictured, browse):
    with clock.stopped_at(noon + timedelta(hours=2)):
        save(browse, journal("ROW-7"), remove_pictures=DIGEST)
        assert (shown(browse), shown(browse, "?as_of=2026-03-18T13:00:00Z")) == ([], [ADDRESS])
    assert pictured.entries()[-1].body["remove_pictures"] == [DIGEST]
    assert browse.get(ADDRESS).content == CHART


@pytest.mark.parametrize(
    ("harm", "fault"),
    [
        (lambda files: files.update(content=picture("red")), "does not match its digest"),
        (lambda files: files.delete(), "is missing"),
    ],
)
def test_verify_names_a_changed_or_missing_picture_and_adding_it_again_mends_it(pictured, browse, harm, fault):
    harm(PictureFile.objects.all())
    assert verify(pictured.account).fault == f"the picture 'chart.png' ({DIGEST[:12]}) of trade 'ROW-7' {fault}"
    assert browse.get(ADDRESS).status_code == 409
    save(browse, journal("ROW-7"), pictures=[upload(CHART)])
    assert browse.get(ADDRESS).content == CHART


def test_verify_finds_bytes_that_no_fact_names(desk):
    PictureFile.objects.create(account=desk.account, sha256=DIGEST, content=CHART)
    desk.tampered = True
    assert "is named nowhere in the ledger" in verify(desk.account).fault


def test_an_evidence_pack_verifies_without_the_bytes(pictured, bot):
    assert_all_agree(pictured, bot)
