import pytest
from django.core.management import CommandError, call_command

from audit import checkpoint_files
from audit.checkpoint_files import Kept
from audit.errors import Fault
from audit.proofs.note import VerifierKey
from memory.errors import Invalid
from memory.management.files import checkpoint_from, key_from
from tests.real_program import ROOT

KEY, NOTE = ((ROOT / "tests/release/0.1.0" / name).read_text("utf-8") for name in ("key.txt", "demo.checkpoint"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_and_a_checkpoint_as_a_shell_saves_them(tmp_path, encoding):
    (tmp_path / "key").write_text(KEY, encoding, newline="\r\n")
    (tmp_path / "note").write_text(NOTE + "\n", encoding, newline="\r\n")
    key = key_from(str(tmp_path / "key"))
    assert str(key) == KEY.strip()
    assert checkpoint_from(tmp_path / "note", key.public).size == 1447


@pytest.mark.parametrize("data", [b"", b"\xff\x00\xfe"])
def test_a_file_that_holds_no_text_is_refused(tmp_path, data):
    (tmp_path / "note").write_bytes(data)
    with pytest.raises(Invalid, match="was refused"):
        checkpoint_from(tmp_path / "note", VerifierKey.parse(KEY).public)


@pytest.mark.parametrize("console", ["utf-8", "cp437", "cp850", "cp866", "cp1252", "cp932", "cp936", "ascii"])
@pytest.mark.parametrize("saved_as", ["utf-16", "utf-16-le", "utf-8-sig", "cp1252", "ascii"])
def test_a_checkpoint_whose_dash_a_console_has_mangled(tmp_path, console, saved_as):
    shown = NOTE.encode().decode(console, errors="replace").replace("\n", "\r\n")
    (tmp_path / "note").write_bytes(shown.encode(saved_as, errors="replace"))
    assert checkpoint_from(tmp_path / "note", VerifierKey.parse(KEY).public).note == NOTE


def test_mending_a_file_does_not_excuse_an_edit(tmp_path):
    (tmp_path / "note").write_text(NOTE.replace("—", "ΓÇö").replace("\n1447\n", "\n1446\n"), "utf-16")
    with pytest.raises(Invalid, match="its signature does not match"):
        checkpoint_from(tmp_path / "note", VerifierKey.parse(KEY).public)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (NOTE.encode("utf-16"), "UTF-16"),
        (NOTE.encode("utf-8-sig"), "byte order mark"),
        (NOTE.replace("\n", "\r\n").encode(), "CRLF"),
        (NOTE.replace("—", "ΓÇö").encode(), "dash"),
    ],
    ids=["utf-16", "bom", "crlf", "dash"],
)
def test_a_damaged_file_in_the_home_names_the_cause(tmp_path, data, cause):
    (tmp_path / "note").write_bytes(data)
    with pytest.raises(Fault, match=cause):
        Kept(1, 1447, tmp_path / "note").read(VerifierKey.parse(KEY).public)


def test_checkpoint_writes_the_exact_bytes_and_replaces_no_other_file(desk, bot, tmp_path):
    output = tmp_path / "today.checkpoint"
    for _ in range(2):
        call_command("checkpoint", "--output", output)
    [kept] = checkpoint_files.kept("default")
    assert output.read_bytes() == kept.path.read_bytes()
    bot.decide()
    with pytest.raises(CommandError, match="already exists"):
        call_command("checkpoint", "--output", output)
    assert output.read_bytes() == kept.path.read_bytes()
    with pytest.raises(CommandError, match="Cannot write"):
        call_command("checkpoint", "--output", tmp_path / "nowhere" / "today.checkpoint")
