import json
import os
import subprocess
import sys

import pytest

from tests.real_program import ROOT, TIMEOUT

SCRIPT = """
import importlib, json, pkgutil, sys

from tradememory_site.cli import main

sys.argv = ["tradememory", "help", "token"]
try:
    main()
except SystemExit:
    pass

import memory
from memory.facts.base import _registry

loaded, at_the_start = list(sys.modules), sum(len(projectors) for _, projectors in _registry.values())
for module in pkgutil.walk_packages(memory.__path__, "memory."):
    importlib.import_module(module.name)
print(json.dumps([loaded, at_the_start, sum(len(projectors) for _, projectors in _registry.values())]))
"""


@pytest.mark.slow
@pytest.mark.anywhere
def test_a_command_starts_with_every_projector_and_no_heavy_library(tmp_path):
    environment = os.environ | {"TRADEMEMORY_HOME": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=ROOT, env=environment, timeout=TIMEOUT)
    loaded, at_the_start, in_all = json.loads(printed.splitlines()[-1])

    assert "memory.management.commands.token" in loaded
    assert {"numpy", "pandas", "rich", "snowballstemmer", "clevercsv"}.isdisjoint(loaded)
    assert at_the_start == in_all
