"""How often the pattern search is fooled, and how often it finds a real edge: python -m benchmarks.patterns"""

import argparse
import os
import statistics
import tempfile

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traders", type=int, default=200)
    count = parser.parse_args().traders
    from benchmarks import traders  # its models need Django to be set up

    scenarios = [
        ("No edge", traders.no_edge, 1, True),
        ("No edge, heavy tails", traders.heavy_tails, 1, True),
        ("No edge, rare windfalls, no R", traders.rare_windfalls, 1, False),
        ("No edge, bursts of up to 8", traders.no_edge, 8, True),
        ("London wins 60%, the rest 35%", traders.session_edge, 1, True),
    ]
    for number, (name, results, burst, in_r) in enumerate(scenarios):
        segment = traders.EDGE if results is traders.session_edge else None
        histories = (
            traders.trader(number * 10**6 + seed, results, most_in_burst=burst, in_r=in_r) for seed in range(count)
        )
        found = [at for trades in histories if (at := traders.first_established(trades, segment))]
        median = f", after a median of {statistics.median(found):.0f} trades" if segment and found else ""
        print(f"{name}: established for {len(found)} of {count} ({len(found) / count:.1%}){median}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TRADEMEMORY_HOME=home, DJANGO_SETTINGS_MODULE="tradememory_site.settings")
        django.setup()
        main()
