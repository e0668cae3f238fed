"""The ids of generated cells. A kernel needs them, and must not pay for importing nbformat."""

from enum import Enum


class Role(Enum):
    """What a cell is for. The value is the cell's id, or the prefix of its id."""

    SETUP = "cfteach_setup"  # installs cfteach if it is missing
    STUDENT = "student"  # has the line STUDENT = ""
    START = "start"  # selects the student's numbers
    GIVEN = "given"
    PROMPT = "prompt"
    ANSWER = "answer"
    TEST = "test"
    PROGRESS = "progress"
    NEXT = "cfteach_next"  # links to the next notebook
    PROSE = "prose"  # this role and the next two come from the lesson's Markdown file
    CODE = "code"
    PICTURE = "picture"
    OTHER = "other"  # added by an instructor or a student


def make_part_cell_id(role: Role, part_id: str) -> str:
    """Return the id of a part's cell. nbgrader allows no dot in a grade id."""
    return f"{role.value}-{part_id.replace('.', '-')}"


def make_test_id(part_id: str) -> str:
    return make_part_cell_id(Role.TEST, part_id)


def make_answer_id(part_id: str) -> str:
    return make_part_cell_id(Role.ANSWER, part_id)
