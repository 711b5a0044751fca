import anyio
import httpx2
import pytest
from django.test import Client
from starlette.responses import Response

from memory.mcp.hosts import HostGuard

HOSTS = {
    ".example.test": {
        True: ["example.test", "a.example.test", "a.b.example.test:8443", "A.Example.TEST", "a.example.test."],
        False: ["badexample.test", "example.test.other.test", "a.example.test:x", "a_b.example.test", "other.test"],
    },
    "Memory.Example.test": {True: ["memory.example.test:1"], False: ["a.memory.example.test", "example.test"]},
    "*": {True: ["other.test", "other.test:80", "[2001:db8::2]"], False: ["two words"]},
    "[2001:DB8::1]": {True: ["[2001:db8::1]", "[2001:DB8::1]:8001"], False: ["[2001:db8::2]", "2001:db8::1"]},
}


def status(allowed, headers):
    async def ask():
        transport = httpx2.ASGITransport(HostGuard(Response(), [allowed]))
        async with httpx2.AsyncClient(transport=transport) as client:
            return (await client.post("http://127.0.0.1/mcp", headers=headers)).status_code

    return anyio.run(ask)


@pytest.mark.parametrize("allowed", HOSTS)
def test_mcp_answers_to_the_names_that_serve_does(db, settings, allowed):
    settings.ALLOWED_HOSTS = [allowed]
    for is_allowed, hosts in HOSTS[allowed].items():
        for host in hosts:
            statuses = (Client().get("/health", headers={"Host": host}).status_code, status(allowed, {"Host": host}))
            assert statuses == ((200, 200) if is_allowed else (400, 421)), host


def test_an_origin_must_be_an_allowed_name_too():
    def from_origin(origin, allowed=".example.test"):
        return status(allowed, {"Host": "example.test", "Origin": origin})

    assert [from_origin(one) for one in ("https://App.example.test:3000", "http://example.test")] == [200, 200]
    for origin in ("https://other.test", "null", "ftp://example.test", "https://other.test/.example.test"):
        assert (from_origin(origin), from_origin(origin, "*")) == (403, 200)
