"""An in-process IPython shell that runs a handout's cells by id."""

import sys

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from cfteach.curriculum.notebook_paths import get_packaged_notebook
from cfteach.notebook import answer_state, kernel, provenance, session


class NotebookRunner:
    """Runs cells of one level's handout as a kernel would, and keeps their outputs."""

    def __init__(self, level, ipython_directory):
        InteractiveShell.clear_instance()
        session.current = session.Session()
        kernel.failed_variables.clear()
        kernel.outdated_variables.clear()
        provenance.assignments.clear()
        answer_state.displayed_verdicts.clear()
        config = Config(HistoryManager={"enabled": False})
        self.shell = InteractiveShell.instance(config=config, ipython_dir=str(ipython_directory))
        self.shell.display_formatter.active_types = self.shell.display_formatter.format_types
        self.notebook = nbformat.read(get_packaged_notebook("exercises", level), as_version=4)
        self.cells = {cell.id: cell for cell in self.notebook.cells}

    def run_code(self, source, cell_id=None):
        """Run `source`, and return everything that it shows as plain text."""
        with capture_output() as captured:
            self.result = self.shell.run_cell(source, cell_id=cell_id)
        self.outputs = [output for output in captured.outputs if not output.update]
        self.updates = {
            output.transient["display_id"]: output.data["text/plain"]
            for output in captured.outputs
            if output.update
        }
        return captured.stdout + "\n".join(output.data["text/plain"] for output in self.outputs)

    def run_cell(self, cell_id, source=None):
        """Run a cell, after replacing its source if `source` is given."""
        cell = self.cells[cell_id]
        cell.source = source or cell.source
        text = self.run_code(cell.source, cell_id)
        cell.outputs = [nbformat.v4.new_output("display_data", out.data) for out in self.outputs]
        return text

    def start_lesson(self, student_source=None):
        self.run_cell("cfteach_setup")
        self.run_cell("student", student_source)
        return self.run_cell("start")

    def answer_part(self, part_id, source):
        """Run `source` in the part's answer cell, and return the test cell's verdict."""
        suffix = part_id.replace(".", "-")
        self.run_cell(f"answer-{suffix}", source)
        return self.run_cell(f"test-{suffix}")


@pytest.fixture
def open_notebook(tmp_path, monkeypatch):
    """A function that opens a level in a new shell, in `tmp_path/workspace/levelN`."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell replaces it
    monkeypatch.delenv("CFTEACH_WORKSPACE", raising=False)
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)

    def open_level(level, workspace="workspace"):
        directory = tmp_path / workspace / f"level{level}"
        directory.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(directory)
        return NotebookRunner(level, tmp_path / "ipython")

    yield open_level
    InteractiveShell.clear_instance()
    kernel.failed_variables.clear()
    kernel.outdated_variables.clear()
