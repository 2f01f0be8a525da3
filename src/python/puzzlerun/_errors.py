"""The two exceptions of the package."""

import json
from typing import Any


class PuzzleError(Exception):
    """The puzzle file or the input is wrong, or a rule failed. The message has the place, cause and fix."""

    __module__ = "puzzlerun"


class Stopped(Exception):
    """A limit ended a search before it had an answer. The attributes are the keys of the command's JSON."""

    __module__ = "puzzlerun"

    def __init__(self, message: str, details: str) -> None:
        super().__init__(message, details)
        keys = json.loads(details)
        self.limit: str | None = keys.get("limit")
        """The limit: "time", "states", "memory" or "unconfirmed"; or None if `generate` gave up."""
        self.depth: int = keys.get("depth", 0)
        """How deep the search had got."""
        self.states: int = keys.get("states", 0)
        """How many states it had visited."""
        self.bound: int | None = keys.get("bound")
        """No solution is better than this."""
        self.bounds: dict[str, int | None] | None = keys.get("bounds")
        """What has been proved of a game's value."""
        self.levels: list[Any] = []
        """The levels that `generate` had found when it gave up."""
        self.nearest: dict[str, Any] | None = keys.get("nearest")
        """The candidate that came nearest when `generate` gave up."""

    def __str__(self) -> str:
        return str(self.args[0]).removeprefix("error: ")
