"""Python values to the JSON and the text that the extension module reads, and its numbers back."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any


def _plain(value: object) -> object:
    """What JSON has in place of a path, a numpy value, a mapping or any other collection."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"puzzlerun cannot take a value of type {type(value).__name__}")


encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode
_decoder = json.JSONDecoder()


def decode(text: str) -> Any:
    # The extension module writes exactly one value, so the checks around it would only take time.
    return _decoder.raw_decode(text)[0]


def input_text(value: object) -> str:
    """A string is read as the command reads it, and any other value as JSON."""
    if isinstance(value, str) or type(value) is int:
        return str(value)
    return encode(value)


def move_list(moves: str | Iterable[str]) -> str:
    return moves if isinstance(moves, str) else "\n".join(moves)


def ends(numbers: int | range | tuple[int, int]) -> tuple[int, int]:
    """The least and the greatest of one number, of a range, or of a pair that includes both its ends."""
    if isinstance(numbers, int):
        return numbers, numbers
    if isinstance(numbers, range):
        if numbers.step != 1 or not numbers:
            raise ValueError("give a range that is not empty, and has a step of 1")
        return numbers[0], numbers[-1]
    return numbers


def integer(digits: str) -> int:
    """An integer of any size. By default `int` refuses a text of over 4,300 digits."""
    return int(Decimal(digits))


def count(text: str) -> int | float:
    return math.inf if text == "endless" else integer(text)


def fraction(text: str) -> Fraction:
    return Fraction(*map(integer, text.split("/")))
