#!/usr/bin/env python3
"""Time puzzlerun beside a specialist's solver on five games, and check that their answers agree.

    benches/games.py
    benches/games.py --only chomp,pig

The puzzle files hold only the rules. Each time is of one whole process. The yardstick has one thread
and puzzlerun has two. Needs Linux and cargo.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from run import BENCH, TARGET, THREADS, Failure, build_puzzlerun, build_yardstick, table

FOLDER = BENCH / "games"
MEMORY = "4GiB"
COLUMNS, ROWS = 7, 6


def has_four(discs: set[tuple[int, int]]) -> bool:
    steps = [(0, 1), (1, -1), (1, 0), (1, 1)]
    return any(all((x + k * dx, y + k * dy) in discs for k in range(4)) for x, y in discs for dx, dy in steps)


def position(dealer: random.Random, length: int) -> str:
    """The columns of a random game of Connect Four, in which nobody has had a win in one move."""
    while True:
        played: list[int] = []
        discs: list[set[tuple[int, int]]] = [set(), set()]
        while True:
            mover = discs[len(played) % 2]
            squares = [(x, played.count(x)) for x in range(COLUMNS) if played.count(x) < ROWS]
            if any(has_four(mover | {square}) for square in squares):
                break
            if len(played) == length:
                return "".join(str(x + 1) for x in played)
            square = dealer.choice(squares)
            mover.add(square)
            played.append(square[0])


WORKLOADS: dict[str, Callable[[random.Random], list[str]]] = {
    "connect-four": lambda dealer: [position(dealer, dealer.randint(12, 20)) for _ in range(200)],
    "chomp": lambda _: ["10 13"],
    "boxes": lambda _: ["3 3"],
    "dodgem": lambda _: ["4"],
    "pig": lambda _: ["200"],
}


def timed(argv: list[str], cases: list[str], timeout: float) -> tuple[list[str], float]:
    """A solver's answer to each case, and the seconds that it took."""
    name, text = Path(argv[0]).name, "".join(f"{case}\n" for case in cases)
    start = time.perf_counter()
    try:
        done = subprocess.run(argv, input=text, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise Failure(f"{name}: over {timeout:g} s") from None
    seconds = time.perf_counter() - start
    if done.returncode:
        raise Failure(f"{name}: exit {done.returncode}: {' '.join(done.stderr.split())[-200:]}")
    answers = done.stdout.splitlines()
    if len(answers) != len(cases):
        raise Failure(f"{name}: {len(answers)} answers to {len(cases)} cases")
    return answers, seconds


def agrees(line: str, expected: str) -> bool:
    """Whether a line of puzzlerun's JSON says what the yardstick does."""
    answer = json.loads(line)
    if answer["status"] == "valued":
        return math.isclose(answer["value"], float(expected), rel_tol=1e-8)
    length = answer.get("length")
    return expected.split() == [answer["status"], *([] if length is None else [str(length)])]


def compare(workloads: list[str], yardstick: str, program: str, timeout: float) -> bool:
    """Print the table, and say whether all the answers agreed."""
    options = ["--input-file", "-", "--json", "--threads", str(THREADS), "--max-memory", MEMORY]
    rows = []
    is_right = True
    for workload in workloads:
        cases = WORKLOADS[workload](random.Random(workload))
        try:
            expected, theirs = timed([yardstick, workload], cases, timeout)
            lines, ours = timed([program, str(FOLDER / f"{workload}.toml"), *options], cases, timeout)
            for case, line, answer in zip(cases, lines, expected, strict=True):
                if not agrees(line, answer):
                    raise Failure(f"{line[:80]} for {case}, expected {answer}")
            cells = [f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.3g}"]
        except Failure as error:
            cells = [f"FAILED: {error}", "", ""]
            is_right = False
        print(workload, *cells, file=sys.stderr)
        rows.append([workload, str(len(cases)), *cells])
    print(table(["workload", "cases", "yardstick s", "puzzlerun s", "times as fast"], rows, labels=1))
    return is_right


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", default=",".join(WORKLOADS), metavar="A,B", help="workloads: %(default)s")
    add("--puzzlerun", type=Path, metavar="PROGRAM", help="time this program; do not build one")
    add("--yardstick", type=Path, metavar="PROGRAM", help="the same for the specialists' solvers")
    add("--timeout", type=float, default=300, metavar="S", help="limit for one run (300)")
    args = parser.parse_args()
    args.only = args.only.split(",")
    if unknown := set(args.only) - set(WORKLOADS):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    return args


def main() -> int:
    args = arguments()
    try:
        yardstick = args.yardstick.resolve() if args.yardstick else None
        yardstick = yardstick or build_yardstick("games", TARGET / "benches" / "cargo")
        program = args.puzzlerun.resolve() if args.puzzlerun else build_puzzlerun()
        return int(not compare(args.only, str(yardstick), str(program), args.timeout))
    except (Failure, OSError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
