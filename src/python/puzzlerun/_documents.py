"""The state graph, and the HTML pages of `report` and `play`."""

import html
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any


class Graph(Mapping[str, Any]):
    """The state graph, as a mapping that `networkx.node_link_graph(graph, edges="edges")` reads.

    The nodes and edges are all of them, and are found when they are first used. A notebook shows `svg`, which has
    at most 500 states and so works for a puzzle of any size.
    """

    def __init__(self, ask: Callable[[object], Any], with_case: Callable[[dict[str, Any]], object]) -> None:
        self._ask, self._with_case = ask, with_case

    @cached_property
    def _keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = self._ask("graph")
        for node in keys["nodes"]:
            node["state"] = self._with_case(node["state"])
        return keys

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def nodes(self) -> list[dict[str, Any]]:
        """Each state, with `id`, `label`, `state`, `depth`, `start` and `goal`."""
        return list(self["nodes"])

    @property
    def edges(self) -> list[dict[str, Any]]:
        """Each move, with `source`, `target`, `move` and `cost`."""
        return list(self["edges"])

    @cached_property
    def svg(self) -> str:
        """The graph as an SVG picture."""
        return str(self._ask({"draw": {"format": "svg", "any": False}}))

    @cached_property
    def dot(self) -> str:
        """The graph in the language of Graphviz."""
        return str(self._ask({"draw": {"format": "dot", "any": False}}))

    def _repr_svg_(self) -> str:
        return self.svg


class Page(str):
    """The text of an HTML page that works offline. A notebook shows it in a frame."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page to a new file. It raises `FileExistsError` rather than replace one."""
        with Path(path).open("x", encoding="utf-8", newline="") as file:
            file.write(self)

    def _repr_html_(self) -> str:
        style = "width:100%;height:44em;border:0"
        return f'<div><iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self)}"></iframe></div>'
