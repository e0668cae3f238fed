"""The start cell, whose call of `cf.start` tells a kernel or a grader what a notebook asks."""

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from nbformat import NotebookNode

from cfteach.curriculum.curriculum import EDITION, Curriculum
from cfteach.curriculum.custom_parts import pack_definitions
from cfteach.curriculum.lesson import Lesson
from cfteach.curriculum.level import Level, parse_level
from cfteach.notebook.cell_ids import Role
from cfteach.notebook.cells.roles import evaluate_literal, find_api_call, get_role

# The name `cfteach` is bound for the cells of edition 2, which a course's source may still hold.
_TEMPLATE = """\
# @title Run this cell to start the lesson with your numbers.
import numpy as np
import cfteach as cf
cf.start(level={level}, student=STUDENT,{course} edition={edition},
{parts})
import cfteach"""
_LEVEL_ARGUMENT = re.compile(r"""\.start\(\s*level\s*=\s*\\?["']?([\w-]+)""")
_KEYWORD_TYPES = {"course": str, "solutions": bool, "edition": int, "parts": dict, "own": str}


@dataclass(frozen=True)
class Start:
    """The arguments of a start cell's call, except `student`. `cf.start` documents them."""

    level: Level
    course: str = ""
    solutions: bool = False
    edition: int = 1
    parts: Mapping[str, float] | None = None  # None in edition 1
    own: str = ""

    @classmethod
    def from_lesson(cls, lesson: Lesson, course: str = "", solutions: bool = False) -> "Start":
        """Return the arguments with which the current edition starts `lesson`."""
        packed_code = lesson.custom_code and pack_definitions(lesson.custom_code, solutions)
        points = {task.id: task.points for task in lesson.tasks}
        return cls(lesson.level, course, solutions, EDITION, points, packed_code)

    @property
    def source(self) -> str:
        # NUL stands for the space after a colon, so that no line is wrapped there.
        entries = ", ".join(f'"{id}":\0{points:g}' for id, points in (self.parts or {}).items())
        lines = textwrap.wrap(f"parts={{{entries}}}", 92, break_on_hyphens=False)
        parts = "\n".join(lines).replace("\0", " ")
        if self.own:
            parts += f',\nown="{self.own}"'
        course_code = json.dumps(self.course, ensure_ascii=False)
        return _TEMPLATE.format(
            level=json.dumps(self.level),
            course=f" course={course_code}, solutions={self.solutions}," if self.course else "",
            edition=self.edition,
            parts=textwrap.indent(parts, " " * 4),
        )


def read_start(notebook: NotebookNode) -> Start | None:
    """Parse the notebook's call of `cf.start`. An argument of the wrong type is ignored."""
    start_cells = (cell for cell in notebook.cells if get_role(cell) is Role.START)
    for cell in chain(start_cells, notebook.cells):
        if call := find_api_call(cell, "start"):
            nodes = dict(zip(("level", "student", "course"), call.args, strict=False))
            nodes |= {str(keyword.arg): keyword.value for keyword in call.keywords}
            keywords: dict[str, Any] = {}
            for name, expected_type in _KEYWORD_TYPES.items():
                if isinstance(value := evaluate_literal(nodes.get(name)), expected_type):
                    keywords[name] = value
            entries = keywords.get("parts", {}).items()
            if not all(type(id) is str and type(points) in (int, float) for id, points in entries):
                del keywords["parts"]
            return Start(parse_level(str(evaluate_literal(nodes.get("level")))), **keywords)
    return None


def find_level_in_text(text: str, curriculum: Curriculum) -> Level | None:
    """Return the level that `text`, a file that is not a readable notebook, passes to `start`."""
    levels = map(parse_level, _LEVEL_ARGUMENT.findall(text))
    return next((level for level in levels if level in curriculum.lessons), None)


def split_start_cell(cell: NotebookNode) -> tuple[str, str] | None:
    """Return the code added before and after `cf.start(...)`; None if `cell` has no such call."""
    if not (call := find_api_call(cell, "start")):
        return None
    generated_lines = _TEMPLATE.splitlines()
    lines = cell.source.split("\n")
    before, after = (
        "\n".join(line for line in side if line.partition("  #")[0] not in generated_lines)
        for side in (lines[: call.lineno - 1], lines[call.end_lineno :])
    )
    return before.strip("\n"), after.strip("\n")
