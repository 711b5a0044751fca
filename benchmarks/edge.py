"""How often the edge verdict is wrong, and how often it finds a real edge: python -m benchmarks.edge"""

import argparse
import os
import statistics
import tempfile

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traders", type=int, default=200)
    count = parser.parse_args().traders
    from benchmarks import edge_traders  # its models need Django to be set up

    for scenario in edge_traders.SCENARIOS:
        records = [edge_traders.follow(scenario, seed) for seed in range(count)]
        line = f"{scenario.name}: ever wrong for {sum(one.was_wrong for one in records) / count:.1%}"
        if found := [one.first_right for one in records if one.first_right]:
            at_the_end = sum(one.ends_right for one in records) / count
            line += f"; right for {len(found) / count:.1%} after a median of {statistics.median(found):.0f} trades"
            line += f", and for {at_the_end:.1%} at the last"
        print(line, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(TRADEMEMORY_HOME=home, DJANGO_SETTINGS_MODULE="tradememory_site.settings")
        django.setup()
        main()
