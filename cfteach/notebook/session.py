"""The state of a notebook's kernel: whose numbers are in use, and the verdicts so far."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from cfteach.answers.verdict import Verdict
from cfteach.curriculum.curriculum import Curriculum
from cfteach.curriculum.givens import Givens, normalize_name
from cfteach.curriculum.level import Level, get_notebook_name
from cfteach.errors import UsageError
from cfteach.levels import load_curriculum
from cfteach.notebook.kernel import RUN_ALL, get_user_namespace
from cfteach.notebook.student_name import to_student_name


@dataclass
class Session:
    level: Level | None = None  # None until `cf.start` is called
    student: str = ""
    course: str = ""  # a graded course's code; empty when studying alone
    solutions: bool = True  # whether `cf.solution` and `cf.reference` answer
    curriculum: Curriculum = field(default_factory=load_curriculum)
    student_variable: str | None = None  # `read_student_variable()` when `cf.start` was called
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by part id
    withdrawn_ids: set[str] = field(default_factory=set)  # parts answered again since their check
    hint_counts: Counter[str] = field(default_factory=Counter)  # hints shown, by part id
    # By variable name: the array that `cf.given` last returned, and a copy of its values.
    given_arrays: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    @property
    def givens(self) -> Givens:
        return self.curriculum.get_givens(self.student, self.course)

    def resolve_given_name(self, name: str) -> str:
        """Return the custom given called `name`, unless a task here uses the shipped one."""
        custom_name = f"{get_notebook_name(self.level or '')}.{name}"
        if self.level is None or custom_name not in self.curriculum.definitions:
            return name
        tasks = self.curriculum.get_lesson(self.level).tasks
        return name if any(name in task.uses for task in tasks) else custom_name


current = Session()  # `cf.start` rebinds it, so always read it as `session.current`


def get_active_session() -> Session:
    """Return the current session.

    Raises
    ------
    UsageError
        If the notebook has a STUDENT for which `cf.start` has not been called.
    """
    student_variable = read_student_variable()
    if student_variable is None or student_variable == current.student_variable:
        return current
    if current.level is None:
        raise UsageError(f"This lesson has not been started since the kernel was. {RUN_ALL}")
    owner = f"those of “{current.student}”" if current.student else "the running example"
    raise UsageError(f"STUDENT has changed, but the numbers in use are still {owner}. {RUN_ALL}")


def read_student_variable() -> str | None:
    """Return the normalised value of the notebook's STUDENT, or None if it is undefined."""
    namespace = get_user_namespace()
    return normalize_name(to_student_name(namespace["STUDENT"])) if "STUDENT" in namespace else None
