"""Tests of the installed package. Answers are compared with those of the command in the same wheel."""

import doctest
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import networkx
import puzzlerun
import pytest

TOP = Path(__file__).parents[2]
ENDLESS = """
state.n = { type = "0..1000000000000", start = 0 }
move = [{ name = "up", do = "n = (n * 1000 + 1) % 999999999989" }, { name = "on", do = "n += 1" }]
"""


def command(*args):
    program = Path(sys.executable).with_name("puzzlerun")
    return subprocess.run([program, *args], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


@pytest.fixture
def pots():
    return puzzlerun.load("pots").case("3 5 4")


def test_the_examples_of_the_manual_hold():
    for results in doctest.testfile(str(TOP / "docs/python.md"), module_relative=False), doctest.testmod(puzzlerun):
        assert results.failed == 0 and results.attempted > 0


@pytest.mark.parametrize(
    ("args", "ask"),
    [
        (["solve", "pots", "-i", "3 5 4", "--all", "--trace"], lambda case: case.solve(all=True, trace=True)),
        (["solve", "pots", "-i", "2 4 3"], lambda case: case.solve()),
        (["solve", "pots", "-i", "3 5 4", "--any"], lambda case: case.solve(any=True)),
        (["solve", "nim", "-i", "3 4 5", "--all"], lambda case: case.solve(all=True)),
        (["stats", "tiles", "-i", "3 3", "--max-depth", "5"], lambda case: case.stats(max_depth=5)),
        (["verify", "pots", "-i", "3 5 4", "--moves", "FILL(2) DROP(9)"], lambda case: case.verify("FILL(2) DROP(9)")),
        (["prove", "pots", "-i", "3 5 4", "a + b != 7"], lambda case: case.prove("a + b != 7")),
        (["graph", "pots", "-i", "3 5 4"], lambda case: dict(case.graph())),
    ],
)
def test_answers_have_the_keys_of_the_json(args, ask):
    assert ask(puzzlerun.load(args[1]).case(args[3])) == json.loads(command(*args, "--json").stdout)


def test_the_command_has_its_exit_statuses():
    assert command("--version").stdout == f"puzzlerun {puzzlerun.__version__}\n"
    assert [command("pots", "-i", text).returncode for text in ("3 5 4", "3 5")] == [0, 2]


def test_inputs_are_python_values():
    tiles = puzzlerun.parse("""
        input = { rows = "[2][2] 0..3", name = "word", on = "bool", art = "grid", pairs = "[] (word, int)" }
    """)
    given = {"rows": [[1, 2], [3, 0]], "name": "é", "on": True, "art": ["#.", ".#"], "pairs": [["a", 1], ["b", -2]]}
    assert tiles.case(**given).inputs == tiles.case(given).inputs == given
    assert tiles.case(given, rows=(range(2), range(2, 4))).inputs["rows"] == [[0, 1], [2, 3]]


def test_numbers_are_exact():
    doubling = puzzlerun.parse("""
        state.n = { type = "0..20000", start = 0 }
        move = [{ name = "{way}", for = "way in 1..2", do = "n += 1" }]
        goal.when = "n == 20000"
    """)
    assert doubling.case().analyze().ways == 2**20000
    assert puzzlerun.load("pancake").case(n=30).states(count=True) == math.factorial(30)
    coins = puzzlerun.parse("""
        state = { heads = { type = "0..3", start = 0 }, tosses = { type = "0..3", start = 0 } }
        move = [{ name = "toss", when = "tosses < 3", chance = "h in 0..1", do = "heads += h; tosses += 1" }]
        goal = { when = "tosses == 3 and heads == 2", best = "max-probability" }
    """)
    answer = coins.case().solve(all=True)
    assert (answer.exact, answer.options[0].exact, answer.value) == (Fraction(3, 8), Fraction(3, 8), 0.375)


@pytest.mark.parametrize("name", ["river", "missionaries", "bridge", "toads-and-frogs", "sokoban", "hanoi", "balls"])
def test_a_search_in_python_finds_the_same_states(name):
    case = puzzlerun.load(name).case()
    seen, queue = {json.dumps(state) for state in case.starts}, deque(case.starts)
    while queue:
        for _, state in case.moves(json.loads(json.dumps(queue.popleft()))):
            if json.dumps(state) not in seen:
                seen.add(json.dumps(state))
                queue.append(state)
    states = case.states()
    assert iter(states) is states and {json.dumps(state) for state in states} == seen


def test_networkx_reads_the_graph(pots):
    graph = networkx.node_link_graph(pots.graph(), edges="edges")
    goals = [node for node, is_goal in graph.nodes(data="goal") if is_goal]
    assert len(graph) == 16 and min(networkx.shortest_path_length(graph, 0, goal) for goal in goals) == 6


def test_states_have_paths_and_strategies(pots):
    assert [state.path for state in pots.states(where="depth == 1", paths=True)] == [["FILL(2)"], ["FILL(1)"]]
    nim = puzzlerun.load("nim").case("1 2 3")
    for state in nim.states(strategy=True):
        a, b, c = state["heap"]
        assert (state.strategy.status == "lost") == (a ^ b ^ c == 0)
    assert list(pots.states(random=5, seed=1)) == list(pots.states(random=5, seed=1))


def test_levels_are_generated_or_the_nearest_is_given(pots):
    levels = pots.generate("A,B,C", count=2, length=(8, 12))
    assert [puzzlerun.load("pots").case(level.input).solve().length for level in levels] == [8, 12]
    assert [level.length for level in pots.generate("C", count=2)] == [4, 6]
    with pytest.raises(puzzlerun.Stopped) as stop:
        pots.generate("C", length=50)
    assert (stop.value.levels, stop.value.nearest["length"]) == ([], 6)


def test_mistakes_raise(pots, tmp_path):
    (tmp_path / "bad.toml").write_bytes(b"\xff\x00")
    wrong = [
        lambda: puzzlerun.load("pot"),
        lambda: puzzlerun.load(tmp_path / "bad.toml"),
        lambda: puzzlerun.parse("goal.when = '" + "(" * 100_000 + "'"),
        lambda: puzzlerun.load("pots").case("3 5"),
        lambda: puzzlerun.load("pots").case(A=3, B=5, D=4),
        lambda: puzzlerun.load("pots").case(A=10**30, B=5, C=4),
        lambda: puzzlerun.load("pots").case("3 5 4\n\n3 5 2"),
        lambda: pots.solve(goal="a +"),
        lambda: pots.solve(after="SPILL"),
        lambda: pots.generate([]),
        *(
            lambda state=state: pots.moves(state)
            for state in [
                {"a": 4, "b": 0},
                {"a": 0},
                {"a": [0], "b": 0},
                {"a": 0, "b": 0, "c": 0},
                {"a": 2**70, "b": 0},
            ]
        ),
    ]
    for attempt in wrong:
        with pytest.raises(puzzlerun.PuzzleError):
            attempt()
    for options in {"timeuot": 1}, {"engine": "fast"}, {"threads": 0}, {"timeout": -1}, {"max_memory": "much"}:
        with pytest.raises((TypeError, ValueError)):
            pots.solve(**options)


def test_limits_stop_a_search():
    case = puzzlerun.parse(ENDLESS).case()
    for limit, options in {
        "time": {"timeout": 0.1},
        "states": {"max_states": 99},
        "memory": {"max_memory": "8M"},
    }.items():
        with pytest.raises(puzzlerun.Stopped) as stop:
            case.stats(**options)
        assert pickle.loads(pickle.dumps(stop.value)).limit == limit


def test_a_small_address_space_stops_a_search_and_not_the_interpreter():
    script = f"""
import puzzlerun, resource
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
try:
    puzzlerun.parse({ENDLESS!r}).case().stats(max_memory="100G")
except puzzlerun.Stopped as stop:
    print(stop.limit)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "memory\n"
    )


def test_ctrl_c_interrupts_a_search_that_has_released_the_gil():
    case = puzzlerun.parse(ENDLESS).case()
    for _ in range(5):
        # Quick questions come first, so that the long one begins on this thread.
        case.stats(max_depth=1)
    # The timer's thread can run only while the search does not hold the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        case.stats(timeout=60)
    assert case.stats(max_depth=1).states == 2


def test_progress_is_reported_and_can_end_a_search():
    heard = []

    def listen(progress):
        heard.append(progress.states)
        if len(heard) == 3:
            raise OverflowError

    with pytest.raises(OverflowError):
        puzzlerun.parse(ENDLESS).case().stats(progress=listen, timeout=60)
    assert 0 < heard[0] <= heard[1] <= heard[2]


def test_pictures_keep_text_as_text():
    case = puzzlerun.parse("""
        title = "<b>"
        state.n = { type = "0..2", start = 0 }
        move = [{ name = "<script>", do = "n += 1" }]
        goal.when = "n == 2"
        output.draw = "'<i>&' ++ text(n)"
    """).case()
    answer = case.solve()
    for svg in case._repr_svg_(), answer.final._repr_svg_(), case.graph()._repr_svg_():
        assert "<i>&" in "".join(ElementTree.fromstring(svg).itertext())
    assert answer._repr_html_().count("<svg") == 3
    for shown in answer, case.report(), case.play():
        assert "<script>" not in shown._repr_html_()


@pytest.mark.parametrize("name", puzzlerun.shipped())
def test_every_shipped_puzzle_draws_its_start(name):
    try:
        case = puzzlerun.load(name).case()
    except puzzlerun.PuzzleError as error:
        assert "has no value" in str(error)
        return
    assert ElementTree.fromstring(case.starts[0]._repr_svg_()).tag.endswith("svg")


def test_a_page_replaces_no_file(pots, tmp_path):
    pots.report().save(tmp_path / "a.html")
    with pytest.raises(FileExistsError):
        pots.play().save(tmp_path / "a.html")


def test_answers_can_be_pickled_and_checked(pots):
    answer = pickle.loads(pickle.dumps(pots.solve()))
    assert (answer.length, answer.why, answer.final) == (6, None, {"a": 3, "b": 4})
    with pytest.raises(AttributeError):
        _ = answer.lenght
    check = puzzlerun.parse("input.n = { type = 'int', default = 3 }\ngoal.when = 'n ^ 2 == 9'").check()
    assert (check.status, check.warnings) == ("ok", 1) and "not a power" in check.messages[0]


def test_a_loop_over_cases_gets_the_answers_of_the_command():
    inputs = [f"{a} {b} {c}" for a in range(1, 9) for b in range(1, 9) for c in range(1, 9)]
    text = "\n\n".join(inputs)
    cases = puzzlerun.load("pots").cases(text)
    for goal in "a == C or b == C", "a + b == C":
        printed = command("pots", "-i", text, "--goal", goal, "--json").stdout
        assert [case.solve(goal=goal) for case in cases] == [json.loads(line) for line in printed.splitlines()]
    # An answer that was found ahead of its question is not given under other limits.
    assert [case.stats().states for case in cases[-9:-1]] == [30] + [4] * 7
    with pytest.raises(puzzlerun.Stopped):
        cases[-1].stats(max_states=2)
