"""IPython hooks that keep `cf.` usable and report missing or stale variables.

`cfteach lab` loads this module into every kernel as an extension, so it imports nothing heavy.
"""

import ast
import os
import re
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from symtable import symtable
from typing import Any

import cfteach
from cfteach.notebook.display import get_shell, is_in_notebook, publish_markdown

RUN_ALL = "Choose Run › Run All Cells."

# What a line binds at column 0, for a cell that does not parse.
_TOP_LEVEL_TARGETS = re.compile(r"^(?:def +(\w+)|(\w[\w, ]*)[-+*/]?=(?!=))", re.MULTILINE)
_UNQUOTED_STUDENT = re.compile(r"""^STUDENT *=(?! *(["']).*\1 *(#.*)?$)""", re.MULTILINE)

# Variables that a failed cell would have assigned, and variables that were assigned before
# STUDENT changed. A cell that assigns a variable removes it from both sets.
failed_variables: set[str] = set()
outdated_variables: set[str] = set()


def get_nbgrader_stage() -> str:
    """Return "autograde" or "validate" if a grader is running this notebook, and "" otherwise."""
    return os.environ.get("NBGRADER_EXECUTION", "")


def get_user_namespace() -> dict[str, Any]:
    """Return the variables of an interactive notebook; {} in a grader or outside a notebook."""
    return get_shell().user_ns if is_in_notebook() and not get_nbgrader_stage() else {}


def get_open_notebook_path() -> Path | None:
    """Return the path of the open notebook, if the Jupyter server has told the kernel."""
    name = get_user_namespace().get("__session__") or os.environ.get("JPY_SESSION_NAME")
    return Path(name) if name else None


def register_cell_hook(callback: Callable[[Any], None], event: str = "post_run_cell") -> None:
    """Call `callback` on IPython's `event`, by default with each cell's result. Idempotent."""
    shell = get_shell()
    if shell and callback not in shell.events.callbacks[event]:
        shell.events.register(event, callback)


def load_ipython_extension(shell: Any) -> None:
    if not get_nbgrader_stage():
        register_cell_hook(_track_variables)
        register_cell_hook(_explain_error)


def install_hooks() -> None:
    """Install this module's hooks in the running shell, if there is one. Idempotent."""
    if shell := get_shell():
        load_ipython_extension(shell)
        if _API_TRANSFORMER not in shell.ast_transformers:
            shell.ast_transformers.append(_API_TRANSFORMER)


def list_assigned_names(source: str) -> set[str]:
    """Return the global names that `source` binds. If it does not parse, those at column 0."""
    try:
        symbols = symtable(source, "cell", "exec").get_symbols()
    except (SyntaxError, ValueError):
        targets = " ".join(map("".join, _TOP_LEVEL_TARGETS.findall(source)))
        return set(re.findall(r"\w+", targets))
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


class _ApiTransformer:
    """Makes `cf.solve` mean `cfteach.solve` after a student has named a counterfactual `cf`.

    An attribute that the student's object has itself is left to that object.
    """

    def visit(self, tree: ast.AST) -> ast.AST:
        for node in list(ast.walk(tree)):
            match node:
                case ast.Attribute(ast.Name("cf") as name, attribute, ast.Load()):
                    if attribute in cfteach.__all__:
                        node.value = ast.copy_location(_build_lookup(name, attribute), name)
        return tree


def _build_lookup(name: ast.Name, attribute: str) -> ast.expr:
    """Return the tree of `cf if hasattr(cf, attribute) else __import__("cfteach")`."""
    return ast.IfExp(
        ast.Call(ast.Name("hasattr", ast.Load()), [name, ast.Constant(attribute)], []),
        name,
        ast.Call(ast.Name("__import__", ast.Load()), [ast.Constant("cfteach")], []),
    )


_API_TRANSFORMER = _ApiTransformer()


def _track_variables(result: Any) -> None:
    """Update `failed_variables` and `outdated_variables` after a cell."""
    if result is None or (result.success and not failed_variables and not outdated_variables):
        return
    source = get_shell().transform_cell(result.info.raw_cell)
    completed, skipped = _split_at_error(source, result)
    assigned = list_assigned_names(completed)
    if "get_ipython()" in completed:  # a magic such as %%time holds its code in a string
        assigned.update(re.findall(r"\w+", result.info.raw_cell))
    outdated_variables.difference_update(assigned)
    failed_variables.difference_update(assigned)
    failed_variables.update(list_assigned_names(skipped))


def _split_at_error(source: str, result: Any) -> tuple[str, str]:
    """Return the top-level statements of `source` that completed, and those that did not."""
    if result.success:
        return source, ""
    if result.error_before_exec:
        return "", source
    # The outermost frame is IPython's `run_code`, and the next one is the cell.
    frames = traceback.extract_tb(result.error_in_exec.__traceback__)
    error_line = (frames[1].lineno or 0) if len(frames) > 1 else 0
    statements = ast.parse(source).body
    count = sum((statement.end_lineno or 0) < error_line for statement in statements)
    return _unparse_statements(statements[:count]), _unparse_statements(statements[count:])


def _unparse_statements(statements: Iterable[ast.stmt]) -> str:
    return "\n".join(map(ast.unparse, statements))


def _explain_error(result: Any) -> None:
    """Say what to do about an unquoted STUDENT or an undefined global name."""
    error = result and (result.error_before_exec or result.error_in_exec)
    if isinstance(error, NameError | SyntaxError) and _UNQUOTED_STUDENT.search(
        result.info.raw_cell
    ):
        publish_markdown('Put your name or id between quotes, like this: `STUDENT = "Maria"`')
    elif type(error) is NameError and error.name:
        publish_markdown(
            f"`{error.name}` has no value. Check its spelling. An answer in words or symbols goes "
            'between quotes, as in `"sqrt(61)"`. '
            f"Does a cell above set `{error.name}`? {RUN_ALL}"
        )
