#!/usr/bin/env python3
"""Solve each level of a Sokoban collection in a process of its own, under a time limit, and count the solved.

    benches/levels.py sokoban microban.xsb --seconds 3
    benches/levels.py sokoban-pushes xsokoban.xsb --any

The collections belong to their authors, so bring your own copy.
"""

from __future__ import annotations

import argparse
import itertools
import re
import subprocess
import sys
import time
from pathlib import Path

from run import THREADS, Failure, build_puzzlerun


def levels_in(collection: str) -> list[str]:
    def is_row(line: str) -> bool:
        return "#" in line and re.fullmatch(r"[ #@+$*.]+", line) is not None

    return [
        "\n".join(rows) for is_level, rows in itertools.groupby(collection.splitlines(), is_row) if is_level
    ]


def solve(program: str, puzzle: str, level: str, options: list[str]) -> float | None:
    """The seconds that a level takes, unless a limit stops the search."""
    start = time.perf_counter()
    argv = [program, puzzle, "--input", level, "--json", "--threads", str(THREADS), *options]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode == 3:
        return None
    if done.returncode:
        raise Failure(f"exit {done.returncode}: {done.stderr[-200:]}")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("puzzle", choices=["sokoban", "sokoban-pushes"])
    parser.add_argument("collection", type=Path)
    parser.add_argument("--seconds", default="10", help="the limit for each level")
    parser.add_argument("--any", action="store_true", help="ask for any solution, not a best one")
    parser.add_argument(
        "--puzzlerun", type=Path, metavar="PROGRAM", help="time this program; do not build one"
    )
    args = parser.parse_args()
    try:
        program = str(args.puzzlerun.resolve()) if args.puzzlerun else build_puzzlerun()
        options = ["--timeout", args.seconds, *["--any"] * args.any]
        times = [
            solve(program, args.puzzle, level, options) for level in levels_in(args.collection.read_text())
        ]
    except (Failure, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    solved = {number: seconds for number, seconds in enumerate(times, 1) if seconds is not None}
    print(f"{len(solved)} of {len(times)} solved, in {sum(solved.values()):.1f} s together:", *solved)
    return 0


if __name__ == "__main__":
    sys.exit(main())
