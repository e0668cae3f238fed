"""An in-process IPython shell that runs cells as Jupyter does and captures their outputs."""

import ast
import io
import os
import re
import sys
import warnings
from base64 import b64encode
from collections.abc import Callable
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import cfteach
from cfteach.course.sandbox import limits

Output = dict[str, Any]
TRUNCATION_NOTICE = "\n[The rest of this output was cut.]\n"
# The grader discards an output's other types, such as a table's HTML.
FORMATTED_TYPES = ("text/plain", "text/markdown", "text/latex", "image/png", "image/jpeg")
INSTALLER_MAGICS = ("pip", "uv", "conda", "mamba", "micromamba")
_POSSIBLE_IPYTHON_SYNTAX = re.compile(
    r"^[ \t]*(?:[%!?>.,;/]|In \[)"  # a magic, shell command, autocall or pasted prompt
    r"|=[ \t\\\n]*[%!]|\?[ \t]*$"  # an assignment from a magic; a help request
    r"|\A\n*[ \t]"  # an indented first line
    r"|\A\n*\w+(?:[ \t]+[^=\s].*+)?\s*\Z",  # a single line that may be a magic without its %
    re.MULTILINE,
)
# A use of `cf` other than for an attribute, or code that may run after another cell rebinds it.
_POSSIBLE_CF_REBINDING = re.compile(r"(?<!import cfteach as )\bcf\b(?!\.)|\b(?:def|lambda|for)\b")
_FINAL_SEMICOLON = re.compile(r"^[^#\n]*;(?:\s|#.*+)*+\Z", re.MULTILINE)


class OutputBuffer(list[Output]):
    """One cell's outputs, truncated to the limits. The result, errors and some stderr remain."""

    def __init__(self) -> None:
        self.stream_lengths = {"stdout": 0, "stderr": 0}
        self.rich_output_bytes = 0

    def append_text(self, name: str, text: str) -> None:
        remaining_length = limits.CELL_TEXT_LENGTH - self.stream_lengths[name]
        if remaining_length < 0 or not text:
            return
        self.stream_lengths[name] += len(text)
        if self and self[-1].get("name") == name:
            self[-1]["text"] += _truncate_text(text, remaining_length)
        else:
            self.append(
                {
                    "output_type": "stream",
                    "name": name,
                    "text": _truncate_text(text, remaining_length),
                }
            )

    def append_bundle(self, output_type: str, bundle: dict[str, Any]) -> None:
        data = {}
        for mime_type, value in bundle.items():
            value = b64encode(value).decode() if isinstance(value, bytes) else value
            if mime_type == "text/plain":
                data[mime_type] = _truncate_text(str(value), limits.CELL_TEXT_LENGTH)
            elif (
                isinstance(value, str)
                and self.rich_output_bytes + len(value) <= limits.CELL_OUTPUT_BYTES
            ):
                data[mime_type] = value
                self.rich_output_bytes += len(value)
        if output_type == "execute_result" or len(self) < limits.CELL_OUTPUT_COUNT:
            self.append({"output_type": output_type, "data": data})


def _truncate_text(text: str, remaining_length: int) -> str:
    return text if len(text) <= remaining_length else text[:remaining_length] + TRUNCATION_NOTICE


class CapturedStream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        self.shell.outputs.append_text(self.name, text)
        return len(text)


class ResultHook(DisplayHook):
    shell: "Shell"
    exec_result: Any = None  # not a trait; see `Shell`

    def quiet(self) -> bool:
        """Return True if the cell ends with a semicolon, which hides its result."""
        return bool(_FINAL_SEMICOLON.search(self.shell.cell_source))

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: object = None) -> None:
        self.shell.outputs.append_bundle("execute_result", format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: dict[str, Any], *_: object, **__: object) -> None:
        # A widget needs a live kernel. The course's own are followed by a static image.
        if "application/vnd.jupyter.widget-view+json" not in data:
            self.shell.outputs.append_bundle("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear()


class Shell(InteractiveShell):
    """A shell that calls a hook before each statement, so that a rerun can stop before a crash."""

    displayhook_class = ResultHook
    display_pub_class = Publisher
    # In IPython these are traits, whose change notifications take a tenth of a short cell's time.
    last_execution_succeeded: Any = True
    last_execution_result: Any = None

    @classmethod
    def create(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        config.InteractiveShell.xmode = "Plain"
        config.InteractiveShell.colors = "nocolor"
        shell = cls.instance(config=config)
        shell.outputs = OutputBuffer()
        assert shell.display_formatter
        for mime_type, formatter in shell.display_formatter.formatters.items():
            formatter.enabled = mime_type in FORMATTED_TYPES
        for name in INSTALLER_MAGICS:
            shell.register_magic_function(_skip_install, magic_name=name)
        shell.register_magic_function(lambda line: None, magic_name="matplotlib")  # always inline
        warnings.showwarning = _print_warning
        # IPython enters these around each cell, which costs nothing once they are entered.
        shell.builtin_trap.__enter__()
        shell.display_trap.__enter__()
        return shell

    def execute_cell(self, source: str, before_statement: Callable[[], bool]) -> bool:
        """Run `source` until `before_statement` returns False. Return True if it ran to its end."""
        self.outputs, self.before_statement = OutputBuffer(), before_statement
        self.cell_source = source
        sys.stdout, sys.stderr = CapturedStream(self, "stdout"), CapturedStream(self, "stderr")
        return self.run_cell(source).success

    def transform_cell(self, raw_cell: str) -> str:
        """Skip IPython's slow translation of magics if `raw_cell` cannot hold any."""
        if _POSSIBLE_IPYTHON_SYNTAX.search(raw_cell):
            return super().transform_cell(raw_cell)
        return raw_cell if raw_cell.endswith("\n") else raw_cell + "\n"

    def transform_ast(self, node: ast.AST) -> ast.AST:
        """Skip cfteach's transformer, two passes over the tree, where `cf.` must mean cfteach."""
        source = self.cell_source
        is_api = self.user_ns.get("cf") is cfteach and not _POSSIBLE_CF_REBINDING.search(source)
        return node if is_api or "cf" not in source else super().transform_ast(node)

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """Skip IPython's trial compilation if `raw_cell` has neither keyword."""
        has_keyword = "await" in raw_cell or "async" in raw_cell
        return has_keyword and super().should_run_async(raw_cell, **options)

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        if not self.before_statement():
            return True
        return await super().run_code(code_obj, result, async_=async_)

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        if isinstance(sys.exception(), MemoryError):
            os._exit(1)  # the memory is still allocated, so later cells would fail too
        super().showtraceback(*args, **kwargs)

    def _showtraceback(self, etype: type, evalue: BaseException, stb: list[str]) -> None:
        self.outputs.append(
            {
                "output_type": "error",
                "ename": getattr(etype, "__name__", "Error"),
                "evalue": _truncate_text(str(evalue), limits.CELL_TEXT_LENGTH),
                "traceback": [_truncate_text("".join(stb), limits.CELL_TEXT_LENGTH)],
            }
        )

    def system(self, cmd: str) -> None:
        # On stderr, so that a test which relies on a command does not pass without it.
        print("Shell commands are not run in grading.", file=sys.stderr)

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> list[str]:
        self.system(cmd)
        return []

    def ask_exit(self) -> None:
        """Ignore `exit()`, so that the rest of the cell and later cells still run."""

    def enable_gui(self, gui: object = None) -> None:
        pass


def _skip_install(line: str) -> None:
    print("Nothing is installed in grading.")


def _print_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    """Print a warning to stdout, since nbgrader fails a test that writes to stderr."""
    print(f"{category.__name__}: {message}")
