"""What each release stored still opens, and what it served is still there."""

import json
import lzma
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/openapi.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
REWRITE_A_MONTH = """
from audit.proofs.entry import Entry
from memory.facts.actor import RUNNER, Actor
from memory.learning.reflection.reports import Reflected, period_of, write_report
from memory.models import ReflectionReport

last = ReflectionReport.objects.current().filter(report_type="monthly", mode="live").latest("period_start")
period = period_of(last.account, "monthly", last.period_start)
report = write_report(account=last.account, actor=Actor(RUNNER, RUNNER, "test"), period=period, mode="live")
then, now = last.account.log.entries.get(index=last.index), report.content
written = Reflected.in_entry(last.account, Entry.from_bytes(then.content)).content
established = [sum(one.status == "established" for one in content.patterns) for content in (written, now)]
print(written.summary.net_by_currency == now.summary.net_by_currency, established[0] > established[1])
again = write_report(account=last.account, actor=Actor(RUNNER, RUNNER, "test"), period=period, mode="live")
print(report.version, again.is_new)
"""


def kept(now, then):
    """What is there now of the fields that were there then."""
    if isinstance(now, dict) and isinstance(then, dict):
        if then.get("receipt", "") is None and "receipt" in now:  # release 0.1.0 gave a trade of fills none
            now = now | {"receipt": None}
        return {name: kept(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [kept(*pair) for pair in zip(now, then, strict=True)]
    return then if isinstance(then, float) and now == pytest.approx(then, rel=1e-12) else now


def promises(schema):
    """Each route, with each parameter, field and choice of its requests and replies."""

    def within(node, path, seen):
        if (name := node.get("$ref", "").rpartition("/")[2]) and name not in seen:
            yield from within(schema["components"]["schemas"][name], path, {*seen, name})
        yield from (f"{path}={choice}" for choice in node.get("enum", ()))
        for field, inner in node.get("properties", {}).items():
            yield f"{path}.{field}"
            yield from within(inner, f"{path}.{field}", seen)
        for inner in [
            *node.get("anyOf", ()),
            *node.get("oneOf", ()),
            node.get("items"),
            node.get("additionalProperties"),
        ]:
            yield from within(inner, path, seen) if isinstance(inner, dict) else ()

    for route, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield (name := f"{method} {route}")
            yield from (f"{name}?{parameter['name']}" for parameter in operation.get("parameters", ()))
            for part, body in {"request": operation.get("requestBody", {}), **operation["responses"]}.items():
                for content in body.get("content", {}).values():
                    yield from within(content["schema"], f"{name} {part}", set())


@each_release
def test_no_route_or_field_has_disappeared(release, bot):
    then = set(promises(json.loads((release / "openapi.json").read_text())))
    assert "post /trade/record_decision request.market_context.price" in then
    assert then - set(promises(bot.get("/api/schema/", format="json"))) == set()


@each_release
def test_its_database_opens_whole(release, installation, tmp_path):
    (backup := tmp_path / "backup").write_bytes(lzma.decompress((release / "database.sqlite3.xz").read_bytes()))
    installation.run("restore", backup)
    installation.run("verify", "--account", "demo")
    token = installation.run("token", "create", "auditor", "--kind", "reader", "--account", "demo")
    installation.environment |= {"BACKTEST_ENABLED": "0", "TRADEMEMORY_REFLECT": "0", "TRADEMEMORY_VERIFY": "0"}
    with installation.serving() as server:
        for path, then in json.loads(lzma.decompress((release / "answers.json.xz").read_bytes())).items():
            for methodology in then.get("methodologies", ()) if release.name == "0.1.0" and "method" in path else ():
                del methodology["wilson"], methodology["status"]  # it took overlapping trades for independent ones
            assert kept(server.call(path, token=token)[1], then) == then, path


def test_a_report_of_the_first_release_keeps_its_money_and_is_restated_once_without_its_bystanders(
    installation, tmp_path
):
    release = RELEASES[0]
    (backup := tmp_path / "backup").write_bytes(lzma.decompress((release / "database.sqlite3.xz").read_bytes()))
    installation.run("restore", backup)
    rewritten = installation.run("shell", "--verbosity", "0", "--command", REWRITE_A_MONTH)
    assert rewritten.splitlines() == ["True True", "2 False"]
