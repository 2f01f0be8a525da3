#!/usr/bin/env python3
"""Build puzzlerun, time it beside other breadth-first searches, and check every answer.

    benches/run.py
    benches/run.py --engines plain,tuned --only hanoi,cube

`plain` is each puzzle written in ordinary Rust. `tuned` is a bit-parallel counter
for that one puzzle: the practical limit. The rest are model checkers.

Needs Linux and cargo. SPIN and Rumur take part if they and gcc are installed
(`apt-get install gcc spin rumur`). Peak RSS never reads below this script's own,
about 15 MiB.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import functools
import json
import os
import re
import select
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
TARGET = BENCH.parent / "target"
EXPECTED: dict[str, dict[str, Any]] = json.loads((BENCH / "expected.json").read_text())
LARGE = ("tiles3x4", "pancake12")  # run only when named, and never on the peers
PUZZLES = {  # workload: puzzle file and input
    "balls": ("balls", "1500 2000 2500"),
    "pots": ("pots", "1000003 999983 1"),
    "tiles": ("tiles", "2 5"),
    "hanoi": ("hanoi", "4 12"),
    "pancake": ("pancake", "10"),
    "lights": ("lights", "5"),
    "cube": ("cube", ""),
    "tiles3x4": ("tiles", "3 4"),
    "pancake12": ("pancake", "12"),
}
CHECKERS = ("stateright", "rumur", "spin", "spin-par")
THREADS = 2
RUMUR_STATE_BYTES = 8  # about; it only sizes the table
LIBC = ctypes.CDLL(None)
IPC_RMID = 0
PR_SET_CHILD_SUBREAPER = 36


class Failure(Exception):
    """A build or a run that gave no usable result."""


@dataclass(frozen=True)
class Engine:
    """How to build a workload into a command line, and how to read its answer."""

    prepare: Callable[[str, Path], list[str]]
    states: str = r"^states (\d+)"
    depth: str | None = r"^depth (\d+)"
    compiles: bool = False  # prepare() compiles the model, so its time is reported
    skip: tuple[str, ...] = LARGE
    tools: tuple[str, ...] = ()

    def is_installed(self) -> bool:
        return all(map(shutil.which, self.tools))


@dataclass(frozen=True)
class Sample:
    wall_s: float
    cpu_s: float
    rss_mib: float


@dataclass
class Result:
    workload: str
    engine: str
    compile_s: float | None = None
    error: str | None = None
    samples: list[Sample] = field(default_factory=list)

    def median(self) -> Sample | None:
        if self.error or not self.samples:
            return None
        columns = zip(*(asdict(sample).values() for sample in self.samples), strict=True)
        return Sample(*map(statistics.median, columns))


def build(argv: list[str], cwd: Path, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{argv[0]} failed: {(done.stdout + done.stderr)[-400:]}")


def build_puzzlerun() -> str:
    print("building puzzlerun", file=sys.stderr)
    build(["cargo", "build", "--release", "--locked", "--target-dir", str(TARGET)], BENCH.parent)
    return str(TARGET / "release" / "puzzlerun")


@functools.cache
def build_yardstick(name: str, target: Path) -> str:
    """Build one of the yardstick's programs, for this machine's processor."""
    print(f"building {name}", file=sys.stderr)
    env = {"RUSTFLAGS": "-C target-cpu=native", **os.environ}
    argv = ["cargo", "build", "--release", "--locked", "--example", name, "--target-dir", str(target)]
    build(argv, BENCH / "yardstick", env)
    return str(target / "release" / "examples" / name)


def yardstick(cache: Path) -> str:
    return build_yardstick("yardstick", cache / "cargo")


def rust(name: str, **options: Any) -> Engine:
    return Engine(lambda workload, cache: [yardstick(cache), name, workload], **options)


def table_bits(workload: str) -> int:
    """The log2 size of a hash table that the workload fills at most by half."""
    return int(2 * EXPECTED[workload]["states"] - 1).bit_length()


def scratch(cache: Path, name: str) -> Path:
    (cache / name).mkdir(exist_ok=True)
    return cache / name


def spin(name: str, defines: str, options: str, skip: tuple[str, ...] = LARGE) -> Engine:
    def prepare(workload: str, cache: Path) -> list[str]:
        where = scratch(cache, f"{name}-{workload}")
        shutil.copy(BENCH / "spin" / f"{workload}.pml", where)
        build(["spin", "-a", f"{workload}.pml"], where)
        gcc = (
            "gcc -O3 -march=native -w -DSAFETY -DNOREDUCE -DNOCLAIM -DNOFAIR"
            f" -DNOBOUNDCHECK -DVECTORSZ=32 -DMEMLIM=16000 {defines} -o pan pan.c"
        )
        build(gcc.split(), where)
        pan = f"-E -n -m10000000 -w{table_bits(workload)} {options}"
        return [str(where / "pan"), *pan.split()]

    # SPIN prints large counts in floating-point form, with 8 significant digits.
    states = r"^\s*([\d.e+]+) states, stored"
    return Engine(prepare, states, r"depth reached (\d+)", compiles=True, skip=skip, tools=("spin", "gcc"))


def rumur(workload: str, cache: Path) -> list[str]:
    where = scratch(cache, f"rumur-{workload}")
    # Rumur divides the capacity by 8 and by the size of a state to get its slots.
    capacity = (1 << table_bits(workload)) * 8 * RUMUR_STATE_BYTES
    generate = (
        f"rumur --quiet --threads {THREADS} --deadlock-detection off"
        " --counterexample-trace off --symmetry-reduction off --scalarset-schedules off"
        f" --set-capacity {capacity} --output model.c"
    )
    build([*generate.split(), str(BENCH / "murphi" / f"{workload}.m")], where)
    gcc = "gcc -std=c11 -O3 -march=native -mcx16 -fwhole-program -o model model.c -lpthread"
    build(gcc.split(), where)
    return [str(where / "model")]


def puzzlerun(program: str) -> Engine:
    def prepare(workload: str, _cache: Path) -> list[str]:
        name, text = PUZZLES[workload]
        file = BENCH / "puzzles" / f"{name}.toml"
        options = ["--input", text, "--threads", str(THREADS), "--json"]
        return [program, "stats", str(file), *options]

    return Engine(prepare, r'"states": ?(\d+)', r'"depth": ?(\d+)', skip=())


ENGINES: dict[str, Engine] = {
    "tuned": rust("tuned", skip=()),
    "plain": rust("plain"),
    "stateright": rust("stateright", depth=None),  # its depth is only an upper bound
    "rumur": Engine(rumur, r"(\d+) states, \d+ rules fired", None, compiles=True, tools=("rumur", "gcc")),
    "spin": spin("spin", "-DBFS -DNOCOMP", ""),
    # Stores hashes in place of states, so it can miss some. Its workers meet after
    # every layer, which rules out the two million layers of pots.
    "spin-par": spin("spin-par", "-DBFS_PAR", f"-u{THREADS}", skip=(*LARGE, "pots")),
}


def measure(argv: list[str], timeout: float) -> tuple[Sample, str]:
    """Run a command in a process group of its own; return its cost and output."""
    # A child inherits this process's peak RSS, so bring that down to the present RSS.
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    with tempfile.TemporaryFile() as log:
        redirect = [(os.POSIX_SPAWN_DUP2, log.fileno(), fd) for fd in (1, 2)]
        start = time.perf_counter()
        pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=redirect, setpgroup=0)
        exited = os.pidfd_open(pid)
        finished = False
        try:
            finished = bool(select.select([exited], [], [], timeout)[0])
            wall = time.perf_counter() - start
        finally:
            os.close(exited)
            if not finished:
                interrupt(pid)
            _, status, usage = os.wait4(pid, 0)
        cpu, rss = usage.ru_utime + usage.ru_stime, usage.ru_maxrss
        try:
            while True:  # workers that the command did not wait for
                usage = os.wait4(-pid, 0)[2]
                cpu += usage.ru_utime + usage.ru_stime
                rss = max(rss, usage.ru_maxrss)
        except ChildProcessError:
            pass
        log.seek(0)
        output = log.read().decode(errors="replace")
    if not finished:
        raise Failure(f"over {timeout:g} s")
    if status:
        raise Failure(f"exit {os.waitstatus_to_exitcode(status)}: {output[-200:]}")
    return Sample(wall, cpu, rss / 1024), output


def interrupt(pid: int) -> None:
    """Stop a run, and free the shared memory it made, which would outlive it."""
    os.killpg(pid, signal.SIGKILL)
    for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]:
        _key, segment, _mode, _size, creator, *_ = line.split()
        if int(creator) == pid:
            LIBC.shmctl(int(segment), IPC_RMID, None)


def verify(engine: Engine, workload: str, output: str) -> None:
    expected = EXPECTED[workload]
    for key, pattern in (("states", engine.states), ("depth", engine.depth)):
        found = re.search(pattern, output, re.MULTILINE) if pattern else None
        if found and float(found[1]) != expected[key]:
            raise Failure(f"{key} {found[1]}, expected {expected[key]}")
        if not found and key == "states":
            raise Failure("no state count in the output")
    found = re.search(r'layers(?: |": ?\[)([\d*, ]+)', output)
    if found and "layers" in expected:
        runs = (word.partition("*") for word in found[1].replace(",", " ").split())
        layers = [int(size) for size, _, repeats in runs for _ in range(int(repeats or 1))]
        if layers != expected["layers"]:
            raise Failure("wrong counts per depth")


def benchmark(engines: dict[str, Engine], args: argparse.Namespace) -> list[Result]:
    """Build everything, then take one sample of every pair in each round."""
    results: list[Result] = []
    jobs: list[tuple[Result, list[str]]] = []
    for workload in args.only:
        for name, engine in engines.items():
            if workload in engine.skip:
                continue
            result = Result(workload, name)
            results.append(result)
            start = time.perf_counter()
            try:
                jobs.append((result, engine.prepare(workload, args.cache)))
            except (Failure, OSError) as error:
                result.error = str(error)
                print(f"{workload} {name}: {error}", file=sys.stderr)
            if engine.compiles:
                result.compile_s = time.perf_counter() - start

    for _ in range(args.runs):
        for result, argv in jobs:
            if result.error or any(s.wall_s > args.once_over for s in result.samples):
                continue
            try:
                sample, output = measure(argv, args.timeout)
                verify(engines[result.engine], result.workload, output)
                result.samples.append(sample)
                note = f"{sample.wall_s:.3f} s"
            except (Failure, OSError) as error:
                note = result.error = str(error)
            print(f"{result.workload} {result.engine}: {note}", file=sys.stderr)
    return results


def table(header: list[str], rows: list[list[str]], labels: int) -> str:
    """A Markdown table in which all but the first `labels` columns hold numbers."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, rule, *rows])


def measurements(results: list[Result]) -> str:
    rows = []
    for result in results:
        if median := result.median():
            per_state = median.rss_mib * 2**20 / EXPECTED[result.workload]["states"]
            cells = [f"{median.wall_s:.3f}", f"{median.cpu_s:.3f}"]
            cells += [f"{median.rss_mib:.0f}", f"{per_state:.1f}"]
        else:
            cells = ["FAILED: " + " ".join(str(result.error).split()), "", "", ""]
        cells.append("" if result.compile_s is None else f"{result.compile_s:.1f}")
        rows.append([result.workload, result.engine, *cells, str(len(result.samples))])
    header = ["workload", "engine", "wall s", "CPU s", "peak MiB", "B/state", "compile s", "runs"]
    return table(header, rows, labels=2)


def speedups(results: list[Result]) -> dict[str, dict[str, float]]:
    """By engine and workload, that engine's wall time over puzzlerun's."""
    walls = {(r.engine, r.workload): median.wall_s for r in results if (median := r.median())}
    ratios: dict[str, dict[str, float]] = {}
    best_checker: dict[str, float] = {}
    for (engine, workload), wall in walls.items():
        if engine != "puzzlerun" and (ours := walls.get(("puzzlerun", workload))):
            ratio = ratios.setdefault(engine, {})[workload] = wall / ours
            if engine in CHECKERS:
                best_checker[workload] = min(ratio, best_checker.get(workload, ratio))
    return ratios | ({"fastest checker": best_checker} if best_checker else {})


def comparison(ratios: dict[str, dict[str, float]], workloads: list[str]) -> str:
    rows = [
        [workload, *(f"{by[workload]:.2f}" if workload in by else "" for by in ratios.values())]
        for workload in workloads
    ]
    means = [f"{statistics.geometric_mean(by.values()):.2f}" for by in ratios.values()]
    caption = "How many times as fast puzzlerun is. A mean covers the figures above it.\n\n"
    return caption + table(["workload", *ratios], [*rows, ["geometric mean", *means]], labels=1)


def arguments() -> argparse.Namespace:
    names = functools.partial(str.split, sep=",")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", type=names, metavar="A,B", help=f"workloads: {','.join(EXPECTED)}")
    add("--engines", type=names, metavar="A,B", help=f"engines: {','.join(ENGINES)}")
    add("--puzzlerun", type=Path, metavar="PROGRAM", help="time this program; do not build one")
    add("--runs", type=int, default=3, help="take the median of this many (3)")
    add("--once-over", type=float, default=10, metavar="S", help="do not repeat slower runs (10)")
    add("--timeout", type=float, default=300, metavar="S", help="limit for one run (300)")
    add("--cache", type=Path, default=TARGET / "benches", help="where builds go")
    add("--json", action="store_true", help="print JSON in place of the tables")
    args = parser.parse_args()

    args.only = args.only or [name for name in EXPECTED if name not in LARGE]
    if not args.engines:
        args.engines = [name for name, engine in ENGINES.items() if engine.is_installed()]
        if missing := [name for name in ENGINES if name not in args.engines]:
            print(f"left out, as their tools are not installed: {', '.join(missing)}", file=sys.stderr)
    unknown = (set(args.only) - set(EXPECTED)) | (set(args.engines) - set(ENGINES))
    if unknown:
        parser.error(f"unknown workload or engine: {', '.join(sorted(unknown))}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    args.cache = args.cache.resolve()
    return args


def main() -> int:
    args = arguments()
    args.cache.mkdir(parents=True, exist_ok=True)
    try:
        program = args.puzzlerun.resolve() if args.puzzlerun else build_puzzlerun()
    except (Failure, OSError) as error:
        print(f"cannot build puzzlerun: {error}", file=sys.stderr)
        return 1
    engines = {name: ENGINES[name] for name in args.engines} | {"puzzlerun": puzzlerun(str(program))}

    # Parallel SPIN does not wait for its workers; adopt them to count their time.
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    results = benchmark(engines, args)
    ratios = speedups(results)
    if args.json:
        rows = [asdict(r) | {"median": (m := r.median()) and asdict(m)} for r in results]
        print(json.dumps({"results": rows, "speedups": ratios}, indent=2))
    else:
        print(measurements(results), comparison(ratios, args.only), sep="\n\n")
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
