import sys
from argparse import ArgumentParser
from random import Random

from benchmarks.faults import commands, pairs, serving
from benchmarks.faults.scratch import Broken, scratch

RUNS = {
    "server": serving.killed_server,
    "database": serving.restarted_database,
    "pair": pairs.two_servers_and_two_runners,
    "backup": serving.backup_under_load,
    "import": commands.killed_import,
    "migration": commands.killed_migration,
    "rebuild": commands.killed_rebuild,
}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.faults", description="Each run has a scratch installation.")
    parser.add_argument("--kills", type=int, default=50, help="of the server; each command gets a tenth as many")
    parser.add_argument("--only", choices=RUNS, action="append", help="default: every run")
    parser.add_argument("--seed", type=int, default=0, help="picks the delay before each kill")
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be at least 1")
    for name in options.only or RUNS:
        try:
            with scratch() as site:
                print(f"{name}: {RUNS[name](site, options.kills, Random(options.seed))}", flush=True)  # noqa: S311
        except Broken as broken:
            sys.exit(f"{name}: FAILED: {broken}")


if __name__ == "__main__":
    main()
