"""A log on loopback with a tree of its own, straight from RFC 6962, and a follower of it."""

import base64
import hashlib
import io
import json

import pytest
from django.core.management import CommandError, call_command

from audit.proofs.note import SigningKey, VerifierKey
from tests.connections.stand_in import StandIn

TOKEN = "tm_0123456789ab_secret"


def half(count):
    return 2 ** ((count - 1).bit_length() - 1)


def root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0].encode()).digest()
    k = half(len(leaves))
    return hashlib.sha256(b"\1" + root(leaves[:k]) + root(leaves[k:])).digest()


def path(index, leaves):
    if len(leaves) == 1:
        return []
    k = half(len(leaves))
    if index < k:
        return [*path(index, leaves[:k]), root(leaves[k:])]
    return [*path(index - k, leaves[k:]), root(leaves[:k])]


def subproof(old, leaves, is_whole=True):
    if old == len(leaves):
        return [] if is_whole else [root(leaves)]
    k = half(len(leaves))
    if old <= k:
        return [*subproof(old, leaves[:k], is_whole), root(leaves[k:])]
    return [*subproof(old - k, leaves[k:], False), root(leaves[:k])]


def b64(data):
    return base64.b64encode(data).decode()


def error(code, message, field=None):
    return {"success": False, "detail": message, "error": {"code": code, "message": message, "field": field}}


class Log(StandIn):
    def __init__(self):
        super().__init__()
        self.leaves, self.name, self.epoch, self.epoch_index = [], "desk", 1, None
        self.signer = SigningKey(bytes(32))
        self.instead = None  # a status and a body
        self.spoil = lambda reply: reply
        self.grow(5)

    def grow(self, count):
        self.leaves += [f"entry {len(self.leaves) + one}" for one in range(count)]

    def start_epoch(self, reason, *, new_key=False):
        self.epoch, self.epoch_index = self.epoch + 1, len(self.leaves)
        if new_key:
            self.signer = SigningKey(bytes([self.epoch] * 32))
        times = dict.fromkeys(["occurred_at", "recorded_at"], "2026-01-01T00:00:00.000000Z")
        place = {"account": self.name, "index": self.epoch_index, "transaction": self.epoch_index}
        body = {"epoch": self.epoch, "reason": reason, "given_up": {}}
        self.leaves.append(
            json.dumps(place | times | {"kind": "epoch.started", "version": 1, "actor": {}, "body": body})
        )

    @property
    def origin(self):
        first = f"tradememory/{hashlib.sha256(self.signer.public).hexdigest()[:16]}/{self.name}"
        return first if self.epoch == 1 else f"{first}/epoch-{self.epoch}"

    @property
    def key(self):
        return str(VerifierKey(self.origin, self.signer.public))

    @property
    def note(self):
        return self.signer.signed(self.origin, f"{self.origin}\n{len(self.leaves)}\n{b64(root(self.leaves))}\n")

    def answer(self, request):
        assert (request.path, request.headers["authorization"]) == ("/audit/proof", f"Bearer {TOKEN}")
        if self.instead:
            return self.instead
        reply = {"checkpoint": self.note, "key": self.key, "epoch_index": self.epoch_index}
        if since := int(request.query.get("since", 0)):
            if since > len(self.leaves):
                return 400, error("invalid", "since is past the end of the log.", "since")
            reply["consistency"] = list(map(b64, subproof(since, self.leaves)))
        if "index" in request.query:
            index = int(request.query["index"])
            reply |= {"entry": self.leaves[index], "inclusion": list(map(b64, path(index, self.leaves)))}
        return 200, self.spoil(reply)


def run_follow(url, key, folder, *options):
    """The exit code, what was printed, and the error."""
    out = io.StringIO()
    try:
        call_command("follow", url, "--key", key, "--dir", folder, *options, stdout=out)
    except CommandError as failure:
        return failure.returncode, out.getvalue(), str(failure)
    return 0, out.getvalue(), ""


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setenv("TRADEMEMORY_TOKEN", TOKEN)
    with Log() as made:
        yield made


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "kept"


@pytest.fixture
def once(log, folder):
    """Polls once with the log's first key, and expects an exit code. Returns the report, or else the error."""
    first_key = log.key

    def poll(expect, *options, key=first_key):
        code, printed, failure = run_follow(log.url, key, folder, "--once", "--json", *options)
        assert code == expect, (printed, failure)
        return json.loads(printed) if printed else failure

    return poll
