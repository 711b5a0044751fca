"""How often the pattern search is fooled, and how often it finds a real edge: python -m benchmarks.patterns"""

import argparse
import os
import statistics
import tempfile
from collections import Counter
from typing import TYPE_CHECKING

import django

if TYPE_CHECKING:
    from benchmarks.traders import Results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traders", type=int, default=200)
    parser.add_argument("--only", default="", help="Run the scenarios whose name has this text.")
    arguments = parser.parse_args()
    count, only = arguments.traders, arguments.only
    from benchmarks import traders  # its models need Django to be set up

    scenarios = [
        ("No edge", traders.no_edge, 1, True),
        ("No edge, heavy tails", traders.heavy_tails, 1, True),
        ("No edge, rare windfalls, no R", traders.rare_windfalls, 1, False),
        ("No edge, bursts of up to 8", traders.no_edge, 8, True),
        ("London wins 60%, the rest 35%", traders.session_edge, 1, True),
    ]
    for number, (name, results, burst, in_r) in enumerate(scenarios):
        if only not in name:
            continue
        segment = traders.EDGE if results is traders.session_edge else None
        histories = (
            traders.trader(number * 10**6 + seed, results, most_in_burst=burst, in_r=in_r) for seed in range(count)
        )
        found = [at for trades in histories if (at := traders.first_established(trades, segment))]
        median = f", after a median of {statistics.median(found):.0f} trades" if segment and found else ""
        print(f"{name}: established for {len(found)} of {count} ({len(found) / count:.1%}){median}", flush=True)
    with_causes = [
        ("One bad strategy", traders.bad_strategy, [traders.BAD_STRATEGY]),
        ("A bad strategy and session", traders.bad_strategy_and_session, [traders.BAD_STRATEGY, traders.ITS_SESSION]),
    ]
    for name, results, causes in with_causes:
        if only in name:
            _with_bystanders(name, results, causes, count)


def _with_bystanders(name: str, results: "Results", causes: list[dict[str, str]], count: int) -> None:
    """A bystander is any established segment that is not a cause."""
    from benchmarks import traders

    counts: Counter[str] = Counter()
    for seed in range(count):
        trades = traders.trader((4 + len(causes)) * 10**6 + seed, results)
        found = traders.established(trades)
        for cause in causes:
            # A search keeps no state, so the last day's is the same after daily ones as without them.
            was_found = cause in found or bool(traders.first_established(trades, cause))
            counts[f"the {next(iter(cause))} on some day"] += was_found
            counts[f"the {next(iter(cause))} at the end"] += cause in found
        counts["a bystander at the end"] += any(segment not in causes for segment in found)
    for what, found_for in counts.items():
        print(f"{name}: {what} for {found_for} of {count} ({found_for / count:.1%})", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TRADEMEMORY_HOME=home, DJANGO_SETTINGS_MODULE="tradememory_site.settings")
        django.setup()
        main()
