"""Rewrite constraints.txt from this environment. A pin keeps its marker, and one that is held keeps its version too."""

import subprocess
import sys
from pathlib import Path

HELD = "# held"


def renewed(old: list[str], installed: list[str]) -> list[str]:
    lines = []
    for pin in installed:
        marked = [line for line in old if line.startswith(f"{pin.partition('==')[0]}==") and ";" in line]
        lines += [line if HELD in line else f"{pin};{line.partition(';')[2]}" for line in marked] or [pin]
    return lines


if __name__ == "__main__":
    left_out = [f"--exclude={name}" for name in ("trading-memory", "pip", "setuptools")]
    listing = subprocess.check_output([sys.executable, "-m", "pip", "list", "--format=freeze", *left_out], text=True)  # noqa: S603
    file = Path(sys.argv[1])
    file.write_text("".join(f"{line}\n" for line in renewed(file.read_text().splitlines(), listing.splitlines())))
