#!/usr/bin/env python3
"""Time 10,000 small cases of the pots through the installed Python package, beside its command.

    benches/python_calls.py [PROGRAM]

PROGRAM is the command to compare with, by default the `puzzlerun` on the path.
"""

from __future__ import annotations

import importlib
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

CASES = 10_000
RUNS = 5


def main() -> None:
    puzzlerun, rng = importlib.import_module("puzzlerun"), random.Random(1)
    inputs = [f"{rng.randint(1, 20)} {rng.randint(1, 20)} {rng.randint(1, 10)}" for _ in range(CASES)]
    text = "\n\n".join(inputs)

    def command() -> None:
        args = [sys.argv[1] if len(sys.argv) > 1 else "puzzlerun", "pots", "--json"]
        subprocess.run(args, input=text, text=True, stdout=subprocess.DEVNULL, check=True)

    def together() -> None:
        for case in puzzlerun.load("pots").cases(text):
            case.solve()

    def one_by_one() -> None:
        pots = puzzlerun.load("pots")
        for line in inputs:
            pots.case(line).solve()

    ways: dict[str, Callable[[], None]] = {"the command": command, "cases": together, "case": one_by_one}
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(RUNS):
        for name, way in ways.items():
            started = time.perf_counter()
            way()
            seconds[name].append(time.perf_counter() - started)
    for name, times in seconds.items():
        median = statistics.median(times)
        print(f"{name}: {median:.2f} s, {median / statistics.median(seconds['the command']):.1f} times")


if __name__ == "__main__":
    main()
