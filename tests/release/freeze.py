"""Keeps what this version stores and serves, for later ones to be tested against: `python -m tests.release.freeze`."""

import json
import lzma
import tempfile
from pathlib import Path

from tests.real_program import Installation
from tradememory_site import __version__

ASKED = ("/performance/summary?domain=all", "/audit/export", "/notes/list", "/methodology/list")


def keep_evidence(installation, kept, pack):
    """The verifier key, a checkpoint and a complete pack of the demo account."""
    for name, command in {"key.txt": "public_key", "demo.checkpoint": "checkpoint"}.items():
        printed = installation.run(command, "--account", "demo")
        (kept / name).write_bytes(f"{printed}\n".encode())
    installation.run("export_evidence", pack, "--account", "demo")
    (kept / "evidence.txt.xz").write_bytes(lzma.compress(pack.read_bytes()))


def main(folder):
    (kept := Path(__file__).with_name(__version__)).mkdir(exist_ok=True)
    with Installation(Path(folder, "home")) as installation:
        # Nothing may be appended between the answers and the backup, so the jobs' work is done by commands.
        installation.environment |= {"BACKTEST_ENABLED": "0", "TRADEMEMORY_REFLECT": "0", "TRADEMEMORY_SYNC": "0"}
        with installation.serving("--demo") as server:
            installation.run("evaluate", "--account", "demo")
            for period in ("weekly", "monthly"):
                installation.run("reflect", period, "--account", "demo")
            installation.run("evaluate", "--account", "demo")  # or the server's job would change the answers
            token = installation.run("token", "create", "auditor", "--kind", "reader", "--account", "demo")
            answers = {path: server.call(path, token=token)[1] for path in ASKED}
            schema = server.call("/api/schema/?format=json", token=token)[1]
        installation.run("token", "revoke", "auditor", "--account", "demo")
        installation.run("backup", backup := Path(folder, "backup"))
        keep_evidence(installation, kept, Path(folder, "pack"))
        assert schema["paths"]
        (kept / "database.sqlite3.xz").write_bytes(lzma.compress(backup.read_bytes()))
        (kept / "answers.json.xz").write_bytes(lzma.compress(json.dumps(answers).encode()))
        (kept / "openapi.json").write_text(json.dumps(schema, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
