"""A short version of `python -m benchmarks.faults`. A run raises Broken at the first promise that is not kept.

Restarting the database would cut off the other tests, and two servers are for PostgreSQL, so .ci/run does
those by itself.
"""

import os
from random import Random

import pytest

from benchmarks.faults.__main__ import RUNS
from benchmarks.faults.scratch import scratch


@pytest.mark.skipif(os.name != "posix", reason="it kills process groups")
@pytest.mark.parametrize("name", [name for name in RUNS if name not in ("database", "pair")])
@pytest.mark.slow
def test_nothing_is_lost_or_doubled(name):
    with scratch() as site:
        assert "verified" in RUNS[name](site, 2, Random(0))
