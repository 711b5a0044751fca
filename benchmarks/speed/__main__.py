"""`make bench`: prints the tables of docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import against_peer, commands, pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of writes, reads, commands and pages; default: all")
    parser.add_argument("--peer", type=Path, required=True, help="an environment with tradememory-protocol in it")
    parser.add_argument("--reads", type=int, default=100_000, metavar="TRADES")
    parser.add_argument("--commands", type=int, default=30_000, metavar="TRADES")
    parser.add_argument("--pages", type=int, default=1_000_000, metavar="TRADES")
    parser.add_argument("--record-all", action="store_true", help="for pages: record every trade, and copy none")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the data, for profiling")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, peer, versus = asked.keep or Path(scratch), asked.peer.absolute(), "Ours | The peer | Times as fast"
        tables = {
            "writes": (f"Writes | {versus}", against_peer.writes(folder, peer)),
            "reads": (f"At {asked.reads:,} trades | {versus}", against_peer.reads(folder, peer, asked.reads)),
            "commands": (
                f"Command | {asked.commands // 10:,} trades | {asked.commands:,} | Ratio",
                commands.commands(folder, asked.commands),
            ),
            "pages": (
                f"Page | {pages.FEW:,} trades | {asked.pages:,} | Ratio",
                pages.pages(folder, asked.pages, record_all=asked.record_all),
            ),
        }
        if unknown := set(asked.parts) - tables.keys():
            parser.error(f"there is no part {unknown.pop()}")
        for name in asked.parts or tables:
            heading, rows = tables[name]
            print(f"\n| {heading} |\n|---|---|---|---|", flush=True)
            for row in rows:
                print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
