"""A case, with a method for each command."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from . import _native, _values
from ._documents import Graph, Page
from ._errors import Stopped
from ._results import Analysis, Answer, Level, Progress, State, Stats, Verdict, result_of, state_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

# How many states `states` turns into dicts at once.
BATCH = 1024
# The extension module takes the greatest unsigned word for a range with no end.
ANY_LENGTH = (1, 2 * sys.maxsize + 1)


class SearchOptions(TypedDict, total=False):
    """The keywords that every search takes. Each is the command's option of the same name."""

    timeout: float | None
    """In seconds."""
    max_states: int | None
    max_memory: int | str | None
    """A number of bytes, or a size such as "500M"."""
    threads: int | None
    engine: str | None
    search: str | None
    trust: str | Iterable[str]
    cache: str | os.PathLike[str] | None
    goal: str | None
    """A condition that replaces the file's goal."""
    after: str | Iterable[str] | None
    """Moves to make first."""
    progress: Callable[[Progress], object] | None
    """Is called about 20 times a second, on the calling thread. An exception from it ends the search."""


def native_options(options: SearchOptions) -> tuple[str, Callable[[int, int], object] | None]:
    """The options as JSON, and the callback as the extension module calls it."""
    if not options:
        return "{}", None
    keys: dict[str, Any] = dict(options)
    progress = keys.pop("progress", None)
    if isinstance(keys.get("trust"), str):
        keys["trust"] = keys["trust"].split(",")
    if keys.get("after") is not None:
        keys["after"] = _values.move_list(keys["after"])
    return _values.encode(keys), progress and (lambda depth, states: progress(Progress(depth, states)))


@lru_cache
def _solve_json(any: bool, all: bool, limit: int, trace: bool) -> str:
    return _values.encode({"solve": {"any": any, "all": all, "limit": limit, "trace": trace}})


class Case:
    """A puzzle with values for its inputs. `Puzzle.case` makes one.

    A method that searches takes the keywords of `SearchOptions`. It releases the GIL, and raises `Stopped` at a
    limit and `KeyboardInterrupt` on Ctrl-C.
    """

    def __init__(self, native: _native.Case) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"Case({', '.join(f'{name}={value!r}' for name, value in self.inputs.items())})"

    def _repr_svg_(self) -> str | None:
        return self.starts[0]._repr_svg_() if self.starts else None

    def _ask(self, question: object, options: SearchOptions) -> Any:
        return _values.decode(self._native.ask(_values.encode(question), *native_options(options)))

    def _answer(self, question_json: str, options: SearchOptions) -> Answer:
        keys = _values.decode(self._native.ask(question_json, *native_options(options)))
        answer = result_of(Answer, keys, self._native)
        answer._case = self
        return answer

    def _replay(self, state: State, moves: list[str]) -> Iterator[State]:
        """The states of a solution, as far as the names of its moves leave no doubt about them."""
        yield state
        for wanted in moves:
            state, *others = [after for name, after in self.moves(state) if name == wanted]
            if any(other != state for other in others):
                return
            yield state

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """The value of each input."""
        return dict(self._ask("inputs", {}))

    @property
    def starts(self) -> list[State]:
        """The start states."""
        return [state_of(state, self._native) for state in self._ask("starts", {})]

    def moves(self, state: Mapping[str, Any]) -> list[tuple[str, State]]:
        """The name of each move that is available in a state, and the state that it leads to, in move order."""
        steps = self._ask({"moves": {"state": state}}, {})
        return [(name, state_of(after, self._native)) for name, after in steps]

    def is_goal(self, state: Mapping[str, Any]) -> bool:
        """Whether a state is a goal."""
        return bool(self._ask({"goal": {"state": state}}, {}))

    def solve(
        self,
        *,
        any: bool = False,
        all: bool = False,
        limit: int = 1000,
        trace: bool = False,
        why: bool = True,
        **options: Unpack[SearchOptions],
    ) -> Answer:
        """A best solution or the reason there is none; or the value of a game, or of a puzzle with chance.

        `any` settles for a good solution. `all` adds up to `limit` best solutions, or the value of every move.
        `trace` adds the states along the way. An impossible goal has its reason whatever `why` is.
        """
        return self._answer(_solve_json(any, all, limit, trace), options)

    def stats(self, *, max_depth: int | None = None, **options: Unpack[SearchOptions]) -> Stats:
        """Counts the states at each depth, and the goals."""
        return Stats(self._ask({"stats": {"max_depth": max_depth}}, options))

    @overload
    def states(self, *, count: Literal[True], where: str | None = None, **options: Unpack[SearchOptions]) -> int: ...

    @overload
    def states(
        self,
        *,
        where: str | None = None,
        order: Literal["sorted", "bfs", "dfs"] = "sorted",
        paths: bool = False,
        verdict: Literal["won", "lost", "drawn"] | None = None,
        strategy: bool = False,
        random: int | None = None,
        seed: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> Iterator[State]: ...

    def states(
        self,
        *,
        count: bool = False,
        where: str | None = None,
        order: str = "sorted",
        paths: bool = False,
        verdict: str | None = None,
        strategy: bool = False,
        random: int | None = None,
        seed: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> Iterator[State] | int:
        """An iterator over the states that can be reached; or with `count`, how many there are.

        The search runs at once, and keeps the states packed. Each becomes a dict only when the iterator reaches it.
        `where` is a condition, which may name `depth`. `random` gives that many uniform random states.
        """
        if count and verdict is None:
            return _values.integer(self._ask({"count": {"where": where}}, options))
        listing = {"where": where, "order": order, "paths": paths, "verdict": verdict, "strategy": strategy}
        listing_json = _values.encode({**listing, "random": random, "seed": seed})
        states = self._unpack(self._native.states(listing_json, *native_options(options)))
        return sum(1 for _ in states) if count else states

    def _unpack(self, packed: _native.States) -> Iterator[State]:
        first = 0
        while batch := _values.decode(packed.batch(first, BATCH)):
            first += BATCH
            for variables, extras in batch:
                state = state_of(variables, self._native)
                if extras:
                    state.path = extras["path"]
                    state.strategy = extras.get("strategy") and result_of(Answer, extras["strategy"], self._native)
                yield state

    def analyze(self, **options: Unpack[SearchOptions]) -> Analysis:
        """Counts the best solutions and the dead ends, and says how hard the case is for a person."""
        return result_of(Analysis, self._ask("analyze", options), self._native)

    def verify(self, moves: str | Iterable[str], **options: Unpack[SearchOptions]) -> Verdict:
        """Judges a list of moves: are they legal, do they reach a goal, and are they best?"""
        keys = self._ask({"verify": {"moves": _values.move_list(moves)}}, options)
        return result_of(Verdict, keys, self._native)

    def prove(self, condition: str, **options: Unpack[SearchOptions]) -> Answer:
        """Shows that a condition holds in every reachable state, or gives the shortest way to break it."""
        return self._answer(_values.encode({"prove": {"condition": condition}}), options)

    def graph(self, **options: Unpack[SearchOptions]) -> Graph:
        """The state graph, for networkx or as a picture."""
        return Graph(lambda question: self._ask(question, options), lambda state: state_of(state, self._native))

    def report(self, *, any: bool = False, **options: Unpack[SearchOptions]) -> Page:
        """A page that plays the solution and shows the states."""
        return Page(self._ask({"draw": {"format": "report", "any": any}}, options))

    def play(self, *, side: str | None = None, seed: int | None = None, **options: Unpack[SearchOptions]) -> Page:
        """A page on which to play this case."""
        return Page(self._ask({"play": {"side": side, "seed": seed}}, options))

    def generate(
        self,
        vary: str | Iterable[str],
        *,
        count: int = 1,
        seed: int = 0,
        unique: bool = False,
        minimal: bool = False,
        length: int | range | tuple[int, int] | None = None,
        sign: Mapping[str, int | range | tuple[int, int]] | None = None,
        where: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> list[Level]:
        """Levels that are like this case but for the inputs in `vary`, from easy to hard.

        `length`, and each value of `sign`, is a number, a range, or a pair of the least and the greatest. If too few
        levels are found, it raises a `Stopped` that has `levels` and `nearest`.
        """
        wanted = {
            "vary": vary.split(",") if isinstance(vary, str) else vary,
            "count": count,
            "seed": seed,
            "unique": unique,
            "minimal": minimal,
            "length": ANY_LENGTH if length is None else _values.ends(length),
            "sign": [(str(name), _values.ends(numbers)) for name, numbers in (sign or {}).items()],
            "where": where,
        }
        found, ending = self._ask({"generate": wanted}, options)
        levels = [Level(level) for level in found]
        if len(levels) < count:
            stopped = Stopped(f"gave up after finding {len(levels)} of {count} levels", _values.encode(ending))
            stopped.levels = levels
            raise stopped
        return levels
