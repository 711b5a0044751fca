import re

import pytest

from memory.evaluation.evaluators import Evaluator, Factor
from memory.evaluation.evaluators.registry import evaluators
from memory.evaluation.profiles import save_profile
from tests.support import ROOT


@pytest.fixture(autouse=True)
def fresh_registry():
    evaluators.cache_clear()
    yield
    evaluators.cache_clear()


@pytest.mark.parametrize("way", ["setting", "entry point"])
def test_the_evaluator_in_the_docs(lab, settings, tmp_path, monkeypatch, way):
    (tmp_path / "my_module.py").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/evaluation.md").read_text("utf-8"), re.DOTALL)[1]
    )
    if way == "setting":
        settings.EVALUATORS = ["no.such:Thing", "my_module:Conviction"]
    else:
        (tmp_path / "mine-1.dist-info").mkdir()
        (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
        (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
            "[tradememory.evaluators]\nmine = my_module:Conviction\n"
        )
    monkeypatch.syspath_prepend(tmp_path)
    changes = {"evaluator": "conviction", "dimension": "conviction", "config": {"full_move": 4}}
    lab.enter()
    save_profile(name="mine", changes=changes, **lab.desk.by_owner)
    lab.prices([101] * 30)
    lab.evaluate()
    [run] = lab.runs(profile="mine")
    assert ([factor["contribution"] for factor in run["factors"]], run["value"], run["won"]) == (
        [0.25, 0.1875],
        0.4375,
        None,
    )


class Fragile(Evaluator):
    name = "fragile"

    def factors(self, snapshot):
        return [Factor("one", 1, float("nan") if snapshot["trade"]["id"] == "bad" else 1)]


def test_one_bad_trade_does_not_stop_the_rest(lab, settings, caplog):
    settings.EVALUATORS = [f"{__name__}:Fragile"]
    for name in ("bad", "good"):
        lab.enter(name)
    save_profile(name="direction", changes={"evaluator": "fragile"}, **lab.desk.by_owner)
    lab.prices([101] * 30)
    done = lab.evaluate()
    assert (done.scored, len(done.failed), "bad under direction" in caplog.text) == (1, 1, True)


class Racing(Evaluator):
    """Lets a second runner finish while the first is still working its run out."""

    name = "racing"
    rivals = []

    def factors(self, snapshot):
        if self.rivals:
            self.rivals.pop()()
        return [Factor("one", 1, 1)]


def test_a_runner_that_was_overtaken_records_nothing(lab, settings):
    settings.EVALUATORS = [f"{__name__}:Racing"]
    lab.enter()
    save_profile(name="direction", changes={"evaluator": "racing"}, **lab.desk.by_owner)
    lab.prices([101] * 30)
    Racing.rivals.append(lab.evaluate)
    assert (lab.evaluate().scored, len(lab.runs())) == (0, 1)
