"""Puzzle files, and the cases that their inputs make."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import _native, _values
from ._case import Case, SearchOptions, native_options
from ._errors import PuzzleError
from ._results import Check

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Puzzle:
    """A puzzle file that has been read and checked. Its cases share their machine code and tables."""

    def __init__(self, native: _native.Puzzle) -> None:
        self._native = native
        title, inputs = native.about()
        self.title: str | None = title
        self.inputs: list[str] = inputs
        """The names of the inputs, in the order in which they are read."""

    def __repr__(self) -> str:
        return f"Puzzle(title={self.title!r}, inputs={self.inputs!r})"

    def case(self, text: object = None, /, *, sample: bool = False, **inputs: object) -> Case:
        """One case, from the text of an input, from inputs given by name, or from both.

        A value may be a string, a number, a list, or a list of rows. A dict in place of `text` gives inputs by name.
        With no input, or with `sample`, the file's own sample supplies what is not given.
        """
        cases = self.cases(text, sample=sample, **inputs)
        if len(cases) != 1:
            raise PuzzleError(f"the input has {len(cases)} cases, not one; `cases` reads them all")
        return cases[0]

    def cases(self, text: object = None, /, *, sample: bool = False, **inputs: object) -> list[Case]:
        """Every case of an input. The arguments are those of `case`."""
        if isinstance(text, Mapping):
            return self._read(None, {**text, **inputs}, sample)
        return self._read(None if text is None else _values.input_text(text), inputs, sample)

    def _read(self, text: str | None, inputs: Mapping[str, object], sample: bool) -> list[Case]:
        named = [(name, _values.input_text(value)) for name, value in inputs.items()]
        return [Case(native) for native in self._native.cases(text, named, sample)]

    def check(self, **options: Unpack[SearchOptions]) -> Check:
        """Tests the file's examples and hints, and looks for likely mistakes."""
        return Check(_values.decode(self._native.check(*native_options(options))))


def load(path: str | os.PathLike[str]) -> Puzzle:
    """Reads a puzzle file, or the shipped puzzle of this name."""
    return Puzzle(_native.load(path))


def parse(text: str, name: str = "puzzle.toml") -> Puzzle:
    """Reads the text of a puzzle file. Messages call it `name`."""
    return Puzzle(_native.parse(text, name))


def shipped() -> list[str]:
    """The names of the shipped puzzles."""
    return _native.shipped_names()
