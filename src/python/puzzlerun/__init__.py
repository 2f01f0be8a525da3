"""Write a puzzle's rules in TOML, and get its shortest solution or the reason there is none.

>>> import puzzlerun
>>> answer = puzzlerun.load("pots").case("3 5 4").solve()
>>> answer.status, answer.length
('solved', 6)

Each command of the `puzzlerun` program is a method of a `Case`, and each option is a keyword.
"""

from . import _native
from ._case import Case, SearchOptions
from ._documents import Graph, Page
from ._errors import PuzzleError, Stopped
from ._puzzle import Puzzle, load, parse, shipped
from ._results import Analysis, Answer, Check, Level, Progress, Result, State, Stats, Verdict

__all__ = [
    "Analysis",
    "Answer",
    "Case",
    "Check",
    "Graph",
    "Level",
    "Page",
    "Progress",
    "Puzzle",
    "PuzzleError",
    "Result",
    "SearchOptions",
    "State",
    "Stats",
    "Stopped",
    "Verdict",
    "load",
    "parse",
    "shipped",
]
__version__: str = _native.VERSION
