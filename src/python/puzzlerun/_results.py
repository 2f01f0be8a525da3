"""States and answers. Each is a dict with the keys of the command's JSON."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from . import _values

if TYPE_CHECKING:
    from . import _native
    from ._case import Case

# A notebook shows no more than this many states of a solution.
MOST_PICTURES = 120


class Progress(NamedTuple):
    """How far a search has got. Searches may take turns on one case, so the figures can fall."""

    depth: int
    states: int


class State(dict[str, Any]):
    """The value of each state variable. A notebook shows it as a picture."""

    _case: _native.Case | None = None
    path: list[str] | None = None
    """The moves that lead here, if `states` was asked for `paths`."""
    strategy: Answer | None = None
    """The value of this position and its first best move, if `states` was asked for `strategy`."""

    def _repr_svg_(self) -> str | None:
        return self._case.picture(_values.encode(self)) if self._case else None

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy leaves its case behind, since compiled rules cannot be pickled.
        return State, (dict(self),), {"path": self.path, "strategy": self.strategy}


def state_of(variables: dict[str, Any], case: _native.Case | None) -> State:
    state = State(variables)
    state._case = case
    return state


class Result(dict[str, Any]):
    """A dict whose keys are attributes too. A documented key that does not apply is None as an attribute."""

    status: str
    """What the JSON's `status` is, such as "solved" or "impossible"."""
    trusted: list[str] | None
    """The hints of the file that were believed without confirming them."""

    def __getattr__(self, key: str) -> Any:
        if key in self:
            return self[key]
        if not key.startswith("_") and any(key in getattr(it, "__annotations__", ()) for it in type(self).__mro__):
            return None
        raise AttributeError(f"{type(self).__name__} has no `{key}`; it has {', '.join(self)}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self.items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Answer(Result):
    """What `solve` or `prove` has found. A notebook shows a solution as a row of pictures."""

    _case: Case | None = None

    length: int | None
    """How many moves the solution has, or a game takes."""
    cost: int | None
    score: int | None
    moves: list[str] | None
    start: State | None
    final: State | None
    path: list[State] | None
    """With `trace`, the start and the state after each move."""
    solutions: list[list[str]] | None
    """With `all`, the best solutions."""
    best: bool | None
    """With `any`, whether the solution is proved best."""
    bound: int | None
    why: list[str] | None
    """The reason that the goal is impossible, or that a claim holds."""
    move: str | None
    """The first best move of a game, or of a puzzle with chance."""
    player: str | None
    value: float | None
    exact: Fraction | None
    """The value, where it is known exactly."""
    options: list[Answer] | None
    """With `all`, the value of each move."""

    def _states(self) -> Iterable[State]:
        if self.path or self.start is None:
            return self.path or []
        return self._case._replay(self.start, self.moves) if self._case and self.moves else [self.start]

    def _repr_html_(self) -> str:
        figures = [f"{key}: {self[key]}" for key in ("length", "value", "exact", "move") if self.get(key) is not None]
        text = "\n".join([", ".join([self.status, *figures]), *(self.why or [])])
        captions = ["start", *(f"{number}. {name}" for number, name in enumerate(self.moves or [], 1))]
        pictures = "".join(map(_figure, captions[:MOST_PICTURES], self._states()))
        rest = f"<p>and {len(captions) - MOST_PICTURES} more moves</p>" if len(captions) > MOST_PICTURES else ""
        return f'<pre>{html.escape(text)}</pre><div style="display:flex;flex-wrap:wrap;gap:1em">{pictures}</div>{rest}'


def _figure(caption: str, state: State) -> str:
    picture = state._repr_svg_() or html.escape(repr(state))
    return f'<figure style="margin:0">{picture}<figcaption>{html.escape(caption)}</figcaption></figure>'


class Stats(Result):
    """What `stats` has counted."""

    states: int
    depth: int
    layers: list[int]
    """How many states there are at each depth."""
    goals: int


class Analysis(Result):
    """What `analyze` has found. For a game, or a puzzle with chance, it has the keys of a value too."""

    states: int
    goals: int | None
    length: int | None
    cost: int | None
    ways: int | float | None
    """How many best solutions there are: an integer of any size, or `math.inf`."""
    unique: bool | None
    dead_ends: int | None
    hardest: Result | None
    unused_moves: list[str] | None
    forced_moves: int | None
    first_losing_move: int | None
    random_chance: float | None
    random_chance_bounds: list[float] | None
    random_chance_in_fewest: float | None


class Verdict(Result):
    """What `verify` says of a list of moves."""

    length: int | None
    cost: int | None
    move: int | None
    """The number of the first wrong move, from 1."""
    why: list[str]


class Check(Result):
    """What `check` has found."""

    examples: int
    failed: int
    warnings: int
    messages: list[str]
    """Each failure and each warning."""


class Level(Result):
    """A level from `generate`."""

    input: str
    """The level as text, for `Puzzle.case`."""
    length: int


R = TypeVar("R", bound=Result)


def result_of(kind: type[R], keys: dict[str, Any], case: _native.Case | None) -> R:
    """The Python form of an object of the command's JSON."""
    result = kind(keys)
    for key, value in keys.items():
        if key in _CONVERSIONS and value is not None:
            result[key] = _CONVERSIONS[key](value, case)
    return result


def _states_of(states: list[dict[str, Any]], case: _native.Case | None) -> list[State]:
    return [state_of(state, case) for state in states]


_CONVERSIONS: dict[str, Callable[[Any, _native.Case | None], object]] = {
    "start": state_of,
    "final": state_of,
    "path": _states_of,
    "hardest": lambda keys, case: Result(keys, states=_states_of(keys["states"], case)),
    "options": lambda options, case: [result_of(Answer, option, case) for option in options],
    "ways": lambda text, _: _values.count(text),
    "exact": lambda text, _: _values.fraction(text),
}
