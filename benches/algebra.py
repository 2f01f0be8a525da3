#!/usr/bin/env python3
"""Measure puzzlerun's algebra: counts and short solutions of twisty puzzles, and moves that commute.

    benches/algebra.py --puzzlerun target/release/puzzlerun

Each twisty puzzle is written as coloured stickers, and is solved from three random positions. Counters
are timed beside a short Python solver, whose answers must agree. Each time is of one whole process.
"""

from __future__ import annotations

import argparse
import functools
import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from run import BENCH, THREADS, Failure, build_puzzlerun, table

Vector = tuple[float, ...]
Twisty = tuple[list[int], list[list[int]]]  # the solved colours, and where each move takes each place from
Machine = tuple[list[list[int]], list[int]]  # the counters that each button lowers, and their starts

TWISTY = """
define = {{ solved = {solved}, moves = {moves} }}
state.at = {{ type = "[len(solved)] 0..max(solved)", start = {start} }}
move = [{{ name = "{{m}}", for = "m in 0..<len(moves)", do = "at = [at[i] for i in moves[m]]" }}]
goal.when = "at == solved"
"""
COUNTERS = """
cases = "until end"
input.row = "line"
define = { parts = "[ints(part) for part in split(row, '|')]", first = "parts[0]" }
state.left = { type = "[len(first)] 0..max(first)", start = "first" }
move = [{ name = "{button}", for = "button in parts[1..]", do = "for i in button { left[i] -= 1 }" }]
goal.when = "max(left) == 0"
"""


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def turn(stickers: list[Vector], axis: Vector, angle: float, depths: tuple[float, float]) -> list[int]:
    """The move that turns the stickers whose depth along an axis is in a range."""
    k = tuple(x / math.sqrt(dot(axis, axis)) for x in axis)

    def rotated(v: Vector) -> Vector:
        cross = [k[(i + 1) % 3] * v[(i + 2) % 3] - k[(i + 2) % 3] * v[(i + 1) % 3] for i in range(3)]
        along = dot(k, v) * (1 - math.cos(angle))
        return tuple(v[i] * math.cos(angle) + cross[i] * math.sin(angle) + k[i] * along for i in range(3))

    images = [rotated(v) if depths[0] < dot(k, v) < depths[1] else v for v in stickers]
    return [min(range(len(stickers)), key=lambda i: math.dist(stickers[i], image)) for image in images]


def cube(size: int) -> Twisty:
    """A cube on which one layer turns at a time. The centres stay put on an odd one, and else a corner."""
    offsets = range(1 - size, size, 2)
    faces = list(itertools.product(range(3), [-1, 1]))
    stickers: list[Vector] = []
    for axis, sign in faces:
        for a, b in itertools.product(offsets, offsets):
            stickers.append((*(a, b)[:axis], sign * (size - 0.5), *(a, b)[axis:]))
    layers = [depth for depth in offsets if depth != (0 if size % 2 else 1 - size)]
    moves = [
        turn(stickers, tuple(float(i == axis) for i in range(3)), k * math.pi / 2, (depth - 0.9, depth + 0.9))
        for axis, depth, k in itertools.product(range(3), layers, [1, 2, 3])
    ]
    return [place // size**2 for place in range(len(stickers))], moves


def megaminx() -> Twisty:
    golden = (1 + math.sqrt(5)) / 2
    corners = itertools.product([-1.0, 1.0], [-golden, golden], range(3))
    faces: list[Vector] = [(0.0, a, b, 0.0, a)[shift : shift + 3] for a, b, shift in corners]
    groups = itertools.chain(itertools.combinations(faces, 2), itertools.combinations(faces, 3))
    pieces = [group for group in groups if all(dot(a, b) > 1 for a, b in itertools.combinations(group, 2))]
    stickers: list[Vector] = []
    colours = []
    for piece in pieces:
        for face in piece:
            point = [sum(other[i] for other in piece) + 0.2 * face[i] for i in range(3)]
            stickers.append(tuple(x / math.hypot(*point) for x in point))
            colours.append(faces.index(face))
    return colours, [turn(stickers, face, k * math.tau / 5, (0.7, 2)) for face in faces for k in range(1, 5)]


def ring_turns(size: int, ring: Sequence[int]) -> list[list[int]]:
    shifts = [{place: ring[(i + step) % len(ring)] for i, place in enumerate(ring)} for step in (1, -1)]
    return [[shift.get(place, place) for place in range(size)] for shift in shifts]


def twisty_puzzles() -> dict[str, Twisty]:
    right_ring = [0, *range(20, 24), 5, *range(24, 38)]
    return {
        "3x3x3": cube(3),
        "4x4x4": cube(4),
        "5x5x5": cube(5),
        "Megaminx": megaminx(),
        "TopSpin": (list(range(20)), [*ring_turns(20, range(20)), [3, 2, 1, 0, *range(4, 20)]]),
        "Hungarian Rings": (
            [place * 4 // 38 for place in range(38)],
            ring_turns(38, range(20)) + ring_turns(38, right_ring),
        ),
    }


def ask(program: str, *args: str, stdin: str = "") -> tuple[list[str], float]:
    """The lines of JSON that puzzlerun prints, and the seconds that it takes."""
    start = time.perf_counter()
    argv = [program, *args, "--json", "--threads", str(THREADS)]
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"exit {done.returncode}: {done.stderr[-200:]}")
    return done.stdout.splitlines(), time.perf_counter() - start


def measure_twisty(program: str, file: Path, puzzle: Twisty) -> list[str]:
    solved, moves = puzzle
    file.write_text(TWISTY.format(solved=solved, moves=moves, start=solved))
    [count], counting = ask(program, "states", str(file), "--count")
    [drawn], _ = ask(program, "states", str(file), "--random", "3", "--seed", "1")
    lengths, times = [], []
    for state in json.loads(drawn)["states"]:
        file.write_text(TWISTY.format(solved=solved, moves=moves, start=state["at"]))
        [answer], seconds = ask(program, str(file), "--any")
        lengths.append(str(json.loads(answer)["length"]))
        times.append(seconds)
    return [
        f"{int(json.loads(count)['count']):.2e}",
        f"{counting:.3f}",
        " ".join(lengths),
        f"{max(times):.1f}",
    ]


def random_machine(dealer: random.Random) -> Machine:
    size = dealer.randint(4, 10)
    buttons = [dealer.sample(range(size), dealer.randint(1, size - 1)) for _ in range(size + 2)]
    presses = [dealer.randint(0, 30) for _ in buttons]
    pressed = list(zip(buttons, presses, strict=True))
    return buttons, [sum(times for button, times in pressed if i in button) for i in range(size)]


def fewest_presses(machine: Machine) -> float:
    """Chooses the buttons that are pressed an odd number of times, and halves what is left."""
    buttons, first = machine
    sums = [((0,) * len(first), 0)]
    for button in buttons:
        sums += [(tuple(n + (i in button) for i, n in enumerate(total)), size + 1) for total, size in sums]
    by_parity: dict[tuple[int, ...], list[tuple[tuple[int, ...], int]]] = {}
    for total, size in sums:
        by_parity.setdefault(tuple(n % 2 for n in total), []).append((total, size))

    @functools.cache
    def fewest(left: tuple[int, ...]) -> float:
        if min(left) < 0 or max(left) == 0:
            return math.inf if min(left) < 0 else 0
        options = by_parity.get(tuple(n % 2 for n in left), [])
        halves = [(size, tuple((n - k) // 2 for n, k in zip(left, ks, strict=True))) for ks, size in options]
        return min((size + 2 * fewest(half) for size, half in halves), default=math.inf)

    return fewest(tuple(first))


def measure_counters(program: str, file: Path) -> str:
    dealer = random.Random(1)
    machines = [random_machine(dealer) for _ in range(200)]
    start = time.perf_counter()
    expected = [fewest_presses(machine) for machine in machines]
    theirs = time.perf_counter() - start
    file.write_text(COUNTERS)
    rows = "".join("|".join(str(part) for part in [first, *buttons]) + "\n" for buttons, first in machines)
    answers, ours = ask(program, str(file), "--input-file", "-", stdin=rows)
    if [json.loads(answer)["length"] for answer in answers] != expected:
        raise Failure("the answers for the counters differ")
    return f"200 sets of counters: Python {theirs:.2f} s, puzzlerun {ours:.2f} s, ratio {theirs / ours:.2g}"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--puzzlerun", type=Path, metavar="PROGRAM", help="time this program; do not build one"
    )
    given = parser.parse_args().puzzlerun
    try:
        program = str(given.resolve()) if given else build_puzzlerun()
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "puzzle.toml"
            rows = [[name, *measure_twisty(program, file, it)] for name, it in twisty_puzzles().items()]
            print(table(["puzzle", "positions", "count s", "moves", "longest s"], rows, labels=1))
            print(measure_counters(program, file))
        lights = BENCH.parent / "puzzles" / "classic" / "lights.toml"
        print(f"Lights Out, 19 by 19: {ask(program, str(lights), '--input', '19')[1]:.2f} s")
    except (Failure, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
