#!/usr/bin/env python3
"""Time puzzlerun beside hand-written solvers on puzzles too large to enumerate, and check every length.

    benches/reach.py
    benches/reach.py --only tiles,hanoi

No puzzle file has an `estimate`. Each time is of one whole process, tables included. The yardstick has
one thread and puzzlerun has two. Needs Linux and cargo.
"""

from __future__ import annotations

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from run import BENCH, TARGET, THREADS, Failure, build_puzzlerun, build_yardstick, table

FOLDER = BENCH / "reach"
MEMORY = "4GiB"
SEPARATOR = " = "  # in a file of cases, between the input and its fewest moves


def spaced(numbers: list[int]) -> str:
    return " ".join(map(str, numbers))


def inversions(numbers: list[int]) -> int:
    return sum(a > b for a, b in itertools.combinations(numbers, 2))


def board(dealer: random.Random) -> str:
    """Any board that can be solved: its permutation is odd just if the hole is an odd way from home."""
    while True:
        tiles = dealer.sample(range(16), 16)
        if inversions(tiles) % 2 == sum(divmod(tiles.index(0), 4)) % 2:
            return spaced(tiles)


def ring(dealer: random.Random) -> str:
    """Any ring that can be solved. A spin is two swaps, so its permutation must be even."""
    while True:
        tokens = dealer.sample(range(1, 15), 14)
        if inversions(tokens) % 2 == 0:
            return spaced(tokens)


def scramble(dealer: random.Random, length: int) -> str:
    """Turns of which no two in a row share an axis, so that few cancel."""
    faces = [dealer.randrange(6)]
    while len(faces) < length:
        faces.append(dealer.choice([face for face in range(6) if face % 3 != faces[-1] % 3]))
    return " ".join("URFDLB"[face] + dealer.choice(["", "2", "'"]) for face in faces)


def discs(dealer: random.Random) -> str:
    """Discs on any pegs, but with the largest away from the last."""
    return spaced([*dealer.choices(range(4), k=15), dealer.randrange(3)])


WORKLOADS: dict[str, Callable[[random.Random], list[str]]] = {
    "tiles": lambda dealer: [board(dealer) for _ in range(100)],
    "rubik": lambda dealer: [scramble(dealer, length) for length in [10, 11, 12, 13, 14] * 2],
    "topspin": lambda dealer: [ring(dealer) for _ in range(20)],
    "hanoi": lambda dealer: [spaced([0] * 16), discs(dealer), discs(dealer)],
    "pancake": lambda dealer: [spaced(dealer.sample(range(1, 16), 15)) for _ in range(20)],
}


@dataclass(frozen=True)
class Outcome:
    lengths: list[str]
    seconds: float


def solve(argv: list[str], inputs: list[str], timeout: float) -> Outcome:
    with tempfile.TemporaryFile("w+") as cases:
        cases.writelines(f"{line}\n" for line in inputs)
        cases.seek(0)
        start = time.perf_counter()
        try:
            done = subprocess.run(argv, stdin=cases, capture_output=True, text=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise Failure(f"over {timeout:g} s") from None
    if done.returncode:
        raise Failure(f"exit {done.returncode}: {' '.join(done.stderr.split())[-200:]}")
    return Outcome(done.stdout.split(), time.perf_counter() - start)


def deal(workload: str, yardstick: str, timeout: float) -> None:
    """Write the workload's cases, seeded by its name, with the lengths that the yardstick finds."""
    inputs = WORKLOADS[workload](random.Random(workload))
    outcome = solve([yardstick, workload], inputs, timeout)
    lines = (f"{text}{SEPARATOR}{length}\n" for text, length in zip(inputs, outcome.lengths, strict=True))
    (FOLDER / f"{workload}.txt").write_text("".join(lines))
    print(f"{workload}: {len(inputs)} cases in {outcome.seconds:.2f} s", file=sys.stderr)


def seconds(argv: list[str], cases: list[list[str]], timeout: float) -> float:
    """How long a solver takes to get every length right."""
    outcome = solve(argv, [text for text, _ in cases], timeout)
    if len(outcome.lengths) != len(cases):
        raise Failure(f"{len(outcome.lengths)} answers to {len(cases)} cases")
    for (text, expected), length in zip(cases, outcome.lengths, strict=True):
        if length != expected:
            raise Failure(f"{length} moves for {text}, expected {expected}")
    return outcome.seconds


def compare(workloads: list[str], yardstick: str, program: str, timeout: float) -> bool:
    """Print the table, and say whether every length was right."""
    rows = []
    is_right = True
    for workload in workloads:
        cases = [line.split(SEPARATOR) for line in (FOLDER / f"{workload}.txt").read_text().splitlines()]
        lengths = [int(length) for _, length in cases]
        options = ["--input-file", "-", "--threads", str(THREADS), "--max-memory", MEMORY]
        solver = "yardstick"
        try:
            theirs = seconds([yardstick, workload], cases, timeout)
            solver = "puzzlerun"
            ours = seconds([program, str(FOLDER / f"{workload}.toml"), *options], cases, timeout)
            cells = [f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.3g}"]
        except Failure as error:
            cells = [f"FAILED: {solver}: {error}", "", ""]
            is_right = False
        print(workload, *cells, file=sys.stderr)
        rows.append([workload, str(len(cases)), f"{min(lengths)} to {max(lengths)}", *cells])
    print(
        table(["workload", "cases", "moves", "yardstick s", "puzzlerun s", "times as fast"], rows, labels=1)
    )
    return is_right


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", default=",".join(WORKLOADS), metavar="A,B", help="workloads: %(default)s")
    add("--puzzlerun", type=Path, metavar="PROGRAM", help="time this program; do not build one")
    add("--yardstick", type=Path, metavar="PROGRAM", help="the same for the hand-written solvers")
    add("--timeout", type=float, default=300, metavar="S", help="limit for one run (300)")
    add("--deal", action="store_true", help="write the files of cases again, and time nothing")
    args = parser.parse_args()
    args.only = args.only.split(",")
    if unknown := set(args.only) - set(WORKLOADS):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    return args


def build_solver() -> str:
    return build_yardstick("solver", TARGET / "benches" / "cargo")


def main() -> int:
    args = arguments()
    try:
        yardstick = str(args.yardstick.resolve()) if args.yardstick else build_solver()
        if args.deal:
            for workload in args.only:
                deal(workload, yardstick, args.timeout)
            return 0
        program = args.puzzlerun.resolve() if args.puzzlerun else None
        program = program or build_puzzlerun()
        return int(not compare(args.only, yardstick, str(program), args.timeout))
    except (Failure, OSError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
