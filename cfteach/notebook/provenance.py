"""Which cell last assigned each variable, so that a verdict can say where its answer came from.

This needs the cell ids that JupyterLab sends with each request. Without them nothing is recorded.
"""

from contextlib import suppress
from dataclasses import dataclass
from symtable import symtable
from types import ModuleType
from typing import Any

from cfteach.notebook import kernel
from cfteach.notebook.display import get_shell


@dataclass
class Assignment:
    """The last assignment of one variable."""

    cell_id: str
    value_id: int  # `id` of the value, which shows whether other code has rebound the variable
    input_names: set[str]  # the data variables that the cell read and did not assign
    source_cell_ids: set[str]  # each cell that has assigned the variable a value other than `...`
    is_orphaned: bool = False  # the cell has been deleted, or has run again without assigning it


assignments: dict[str, Assignment] = {}  # by variable name


def get_cell_id(result: Any) -> str | None:
    """Return the id of the cell that has the `ExecutionResult` `result`, if it was sent."""
    return getattr(result and result.info, "cell_id", None)


def get_assignment(name: str) -> Assignment | None:
    """Return the assignment that gave the variable `name` its current value, if it is known."""
    assignment, namespace = assignments.get(name), kernel.get_user_namespace()
    is_current = assignment and name in namespace and id(namespace[name]) == assignment.value_id
    return assignment if is_current else None


def is_orphaned(name: str) -> bool:
    """Return whether the value of `name` comes from code that is no longer in its cell."""
    assignment = get_assignment(name)
    return assignment is not None and assignment.is_orphaned


def record_assignments(result: Any) -> None:
    """Update `assignments` after the cell that has the `ExecutionResult` `result`.

    `kernel.failed_variables` must already describe that cell.
    """
    cell_id, namespace = get_cell_id(result), kernel.get_user_namespace()
    if not cell_id:
        return
    source = get_shell().transform_cell(result.info.raw_cell)
    assigned_names = kernel.list_assigned_names(source)
    may_assign_any_name = "get_ipython()" in source or "import *" in source  # a magic, or a module
    for name, assignment in list(assignments.items()):
        if assignment.cell_id == cell_id:
            assignment.is_orphaned = True
        if assignment.is_orphaned and (may_assign_any_name or name in kernel.failed_variables):
            del assignments[name]
    if result.error_before_exec:
        return
    input_names = _list_data_variables(source) - assigned_names
    for name in (assigned_names & namespace.keys()) - kernel.failed_variables:
        cell_ids = assignments[name].source_cell_ids - {cell_id} if name in assignments else set()
        if namespace[name] is not ...:
            cell_ids.add(cell_id)
        assignments[name] = Assignment(cell_id, id(namespace[name]), input_names, cell_ids)


def record_deleted_cells(_info: Any = None) -> None:
    """Orphan the variables of the cells that the current request lists as deleted."""
    with suppress(AttributeError, LookupError):  # not ipykernel, or not JupyterLab
        deleted_ids = get_shell().kernel.get_parent()["metadata"]["deletedCells"]
        for assignment in assignments.values():
            assignment.is_orphaned |= assignment.cell_id in deleted_ids


def _list_data_variables(source: str) -> set[str]:
    """Return the variables that `source` names at its top level, except modules and callables."""
    namespace = kernel.get_user_namespace()
    try:
        names = namespace.keys() & symtable(source, "cell", "exec").get_identifiers()
    except SyntaxError:  # a top-level `await`
        return set()
    return {
        name
        for name in names
        if not callable(namespace[name]) and not isinstance(namespace[name], ModuleType)
    }
