"""`make bench`: prints the tables of docs/performance.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import against_peer, commands, growth, pages
from benchmarks.speed.programs import Rivals

_VERSUS = "Now | Release 0.1.0 | The peer | Times as fast as the release | As the peer"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of writes, reads, commands, pages and growth; default: all")
    parser.add_argument("--peer", type=Path, required=True, help="an environment with tradememory-protocol in it")
    parser.add_argument("--release", type=Path, required=True, help="an environment with release 0.1.0 in it")
    parser.add_argument("--reads", type=int, default=100_000, metavar="TRADES")
    parser.add_argument("--commands", type=int, default=10_000, metavar="TRADES")
    parser.add_argument("--pages", type=int, default=100_000, metavar="TRADES")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the data, for profiling")
    asked = parser.parse_args()
    release = [str(asked.release.absolute() / "bin" / "tradememory")]
    rivals = Rivals([sys.executable, "manage.py"], release, asked.peer.absolute())
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.keep or Path(scratch)
        tables = {
            "writes": (f"Writes | {_VERSUS}", against_peer.writes(folder, rivals)),
            "reads": (f"At {asked.reads:,} trades | {_VERSUS}", against_peer.reads(folder, rivals, asked.reads)),
            "commands": (
                f"At {asked.commands:,} trades | Now | Release 0.1.0 | Times as fast | Against a tenth | Peak memory",
                commands.commands(folder, rivals, asked.commands),
            ),
            "pages": (
                f"Page | {pages.FEW:,} trades | {asked.pages:,} | Release 0.1.0, {asked.pages:,}",
                pages.pages(folder, rivals, asked.pages),
            ),
            "growth": ("Work | Small | Large | Ratio", growth.growth(folder, rivals)),
        }
        if unknown := set(asked.parts) - tables.keys():
            parser.error(f"there is no part {unknown.pop()}")
        for name in asked.parts or tables:
            heading, rows = tables[name]
            print(f"\n| {heading} |\n|{'---|' * (heading.count('|') + 1)}", flush=True)
            for row in rows:
                print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
