#!/usr/bin/env python3
"""Time counts on disk and over several processes, beside the same count in memory, and check their answers.

    benches/large.py
    benches/large.py --only ball-sort

All processes are on this machine, and talk through the loopback address. Needs Linux and cargo.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from run import BENCH, Failure, build_puzzlerun, table

FIRST_PORT = 21_000
LAYER = re.compile(r"layer \d+: \d+ found, (\d+) kept in (\d+) bytes, (\d+) bytes spilled")
HELD = re.compile(r"has held (\d+) of")


@dataclass(frozen=True)
class Way:
    processes: int = 1
    threads: int = 2
    memory_on_disk: str | None = None  # the limit of a search that has a work folder

    def __str__(self) -> str:
        place = f"on disk, {self.memory_on_disk}" if self.memory_on_disk else "in memory"
        return f"{self.processes} x {self.threads}, {place}"


@dataclass(frozen=True)
class Workload:
    puzzle: str
    options: list[str]
    ways: list[Way]


# The others must give the answer of the first way, which is the plain search in memory.
WORKLOADS = {
    "ball-sort": Workload(
        "ball-sort", ["-i", "12 3"], [Way(), Way(memory_on_disk="128MiB"), Way(2, 1), Way(3, 1), Way(4, 1)]
    ),
    "peg": Workload("peg-solitaire", [], [Way(), Way(memory_on_disk="256MiB"), Way(2, 1)]),
    "tiles": Workload(
        "tiles", ["-i", "4 4", "--max-depth", "26"], [Way(), Way(memory_on_disk="1GiB"), Way(2, 1)]
    ),
}


@dataclass(frozen=True)
class Outcome:
    layers: list[int]
    seconds: float
    peak_mib: int
    notes: list[str]  # of each process, without the commas in numbers


def rules(puzzle: str) -> str:
    """Peg solitaire loses its symmetry, which makes it eight times as large."""
    text = (BENCH.parent / "puzzles" / "classic" / f"{puzzle}.toml").read_text()
    return re.sub(r"\[symmetry\]\n.*\n", "", text) if puzzle == "peg-solitaire" else text


def count(program: str, workload: Workload, way: Way, folder: Path) -> Outcome:
    (folder / "puzzle.toml").write_text(rules(workload.puzzle))
    (folder / "hosts").write_text("".join(f"127.0.0.1:{FIRST_PORT + n}\n" for n in range(way.processes)))
    environment = {**os.environ, "PUZZLERUN_SECRET": secrets.token_hex()}
    start, children = time.perf_counter(), []
    for process in range(way.processes):
        argv = [program, "stats", "puzzle.toml", *workload.options, "--json", "--threads", str(way.threads)]
        if way.memory_on_disk:
            argv += ["--work-dir", f"work{process}", "--max-memory", way.memory_on_disk]
        if way.processes > 1:
            argv += ["--hosts", "hosts", "--process", str(process)]
        if way != Way():
            argv += ["--verbose"]
        with (folder / f"out{process}").open("w") as out, (folder / f"notes{process}").open("w") as notes:
            quiet = subprocess.DEVNULL
            children.append(
                subprocess.Popen(argv, cwd=folder, env=environment, stdin=quiet, stdout=out, stderr=notes)
            )
    ends = [os.wait4(child.pid, 0) for child in children]
    seconds = time.perf_counter() - start
    all_notes = [(folder / f"notes{process}").read_text() for process in range(way.processes)]
    if any(status for _, status, _ in ends):
        raise Failure(" ".join(all_notes[0].split())[-200:])
    layers = json.loads((folder / "out0").read_text())["layers"]
    peak = max(usage.ru_maxrss for _, _, usage in ends) // 1024
    return Outcome(layers, seconds, peak, [re.sub(r"(?<=\d),(?=\d)", "", notes) for notes in all_notes])


def sizes(outcome: Outcome) -> list[str]:
    """The bytes for each state kept when most are, those spilled for each found, and the greatest share."""
    states = sum(outcome.layers)
    layers = [[int(figure) for figure in layer] for notes in outcome.notes for layer in LAYER.findall(notes)]
    if not layers:
        return ["", "", ""]
    kept, size, _ = max(layers)
    shares = [int(held) for notes in outcome.notes for held in HELD.findall(notes)]
    spilled = sum(spilled for _, _, spilled in layers)
    return [f"{size / kept:.1f}", f"{spilled / states:.1f}", f"{max(shares) * len(shares) / states:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default=",".join(WORKLOADS), help="workloads, with commas between")
    names = parser.parse_args().only.split(",")
    program, rows = build_puzzlerun(), []
    for name in names:
        workload, outcomes = WORKLOADS[name], []
        for way in workload.ways:
            with tempfile.TemporaryDirectory() as folder:
                outcomes.append(count(program, workload, way, Path(folder)))
            if outcomes[-1].layers != outcomes[0].layers:
                raise Failure(f"{name}, {way}: the layers differ")
            last, ratio = outcomes[-1], outcomes[-1].seconds / outcomes[0].seconds
            timing = [f"{last.seconds:.1f} s", f"{ratio:.2f}", f"{last.peak_mib} MiB"]
            rows.append([name, str(way), *timing, *sizes(last)])
    header = ["workload", "processes x threads", "time", "ratio", "peak", "kept", "spilled", "share"]
    print(table(header, rows, labels=2))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"failed: {failure}")
