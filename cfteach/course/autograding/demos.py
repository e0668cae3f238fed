"""Which statements of a lesson's pictures and demos can affect a submission's answers.

Such a cell has no effect but its output and the names that it binds. Its output comes from one
run for the whole class, so a submission needs only the names that its other cells mention.
"""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from nbformat import NotebookNode

from cfteach.notebook.cells import is_demo
from cfteach.notebook.kernel import list_assigned_names

_WORD = re.compile(r"\w+")


class _Statement(NamedTuple):
    assigned_names: set[str]
    words: set[str]


def count_required_statements(cells: Sequence[NotebookNode]) -> dict[int, int]:
    """Return how many leading statements of each demo must run, by cell index."""
    code_cells = {index: cell for index, cell in enumerate(cells) if cell["cell_type"] == "code"}
    demos = {
        index: statements
        for index, cell in code_cells.items()
        if is_demo(cell) and (statements := _parse_statements(cell["source"]))
    }
    other_sources = (cell["source"] for index, cell in code_cells.items() if index not in demos)
    words = set(_WORD.findall("\n".join(other_sources)))
    counts = {}
    for index, statements in reversed(demos.items()):
        numbers = (n for n, each in enumerate(statements, 1) if each.assigned_names & words)
        counts[index] = max(numbers, default=0)
        words.update(*(statement.words for statement in statements[: counts[index]]))
    return counts


@lru_cache(maxsize=256)
def _parse_statements(source: str) -> list[_Statement]:
    """Return the top-level statements of `source`; none if it is not plain Python."""
    try:
        sources = list(map(ast.unparse, ast.parse(source).body))
    except SyntaxError:
        return []
    return [_Statement(list_assigned_names(each), set(_WORD.findall(each))) for each in sources]
