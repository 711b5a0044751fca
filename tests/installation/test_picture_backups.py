"""Pictures are outside the ledger, so a backup has to carry them. It runs on whichever database the tests do."""

import hashlib

from tests.support.pictures import picture

LOSE_AND_RESTORE = """
import hashlib
from pathlib import Path
from memory.accounts.people import owner
from memory.facts.actor import Actor
from memory.installation.backup import backup, restore
from memory.journal.pictures import content_of, read_picture
from memory.models import Account, Picture, PictureFile
from memory.recording.by_hand import TypedEntry, record_by_hand
from memory.recording.journalling import TradeNote, write_note
from memory.replay.verify import verify

by = {{"account": Account.objects.get(), "actor": Actor.person(owner(), "test")}}
entry = TypedEntry(symbol="ACME", direction="long", lot_size=1, price=5)
trade = record_by_hand(**by, entry=entry, closing=None, form_id="").trade
write_note(**by, note=TradeNote(trade_id=trade.key), added=[read_picture("chart", one) for one in {pictures!r}])
backup(Path({path!r}))
PictureFile.objects.all().delete()
restore(Path({path!r}))
print(verify(by["account"]).fault or "sound")
print(*sorted(hashlib.sha256(content_of(one)).hexdigest() for one in Picture.objects.all()))
"""


def test_a_restore_brings_back_each_pictures_bytes(installation, tmp_path):
    pictures = [picture(), picture(kind="JPEG")]
    script = LOSE_AND_RESTORE.format(pictures=pictures, path=str(tmp_path / "backup.sqlite3"))
    installation.run("verify")
    printed = installation.run("shell", "--verbosity", "0", "--command", script)
    assert printed.split() == ["sound", *sorted(hashlib.sha256(one).hexdigest() for one in pictures)]
