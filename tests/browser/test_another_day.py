"""A lesson off the straight path: out of order, after a restart, and on the next day."""

from playwright.sync_api import expect

from cfteach.levels import get_givens

from .driver import DESKTOP_VIEWPORT, PANEL

LESSON = "level2/level2.ipynb"
ADA = 'STUDENT = "Ada"'


def run_cell_by_id(lab, cell_id, source=None):
    """Run a cell by its id, wait for it to end, and return its output."""
    lab.page.evaluate(
        f"""([id, source]) => {{
            const cells = {PANEL}.model.sharedModel.cells
            const index = cells.findIndex(cell => cell.id === id)
            if (source !== null) cells[index].setSource(source)
            {PANEL}.content.activeCellIndex = index
            return {PANEL}.content.scrollToItem(index)
        }}""",
        [cell_id, source],
    )
    lab.execute_command("notebook:run-cell")
    return lab.page.locator(
        f"#{lab.page.evaluate(PANEL + '.id')} .jp-Cell.jp-mod-active .jp-OutputArea"
    )


def run_scratch_cell(lab, source):
    cell = {"cell_type": "code", "source": "", "id": f"scratch-{abs(hash(source))}"}
    lab.page.evaluate(f"cell => {{ {PANEL}.model.sharedModel.insertCell(4, cell) }}", cell)
    return run_cell_by_id(lab, cell["id"], source)


def test_lost_and_stale_state_is_named_and_progress_is_kept(lab):
    lab.page.set_viewport_size(DESKTOP_VIEWPORT)
    lab.open_notebook(LESSON)
    run_cell_by_id(lab, "cfteach_setup")
    run_cell_by_id(lab, "student", ADA)
    expect(run_cell_by_id(lab, "start")).to_contain_text("personal numbers of “Ada”")
    run_cell_by_id(lab, "given-2-1-score")
    run_cell_by_id(lab, "answer-2-1-score", "score = w @ x + b\ncf = x + 1")
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text("✓ Correct")

    test_cell = lab.page.locator(".jp-Cell.jp-mod-active:visible")
    expect(test_cell.get_by_role("status")).to_contain_text("1 of 1 point")
    expect(test_cell.locator(".jp-Cell-inputWrapper")).to_be_hidden()

    run_scratch_cell(lab, "product = w @ x")
    lab.execute_command("notebook:delete-cell")
    run_cell_by_id(lab, "answer-2-1-score", "score = product + b")
    expect(lab.page.get_by_text("Run this cell, with Shift+Enter")).to_be_visible()
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text("This uses product")

    run_cell_by_id(lab, "answer-2-1-score", "score = w @ x + bias")
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text(
        "sets score stopped with an error"
    )
    run_cell_by_id(lab, "answer-2-1-score", "x += 1\nscore = w @ x + b")
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text("x is no longer the given")
    run_cell_by_id(lab, "given-2-1-score")
    run_cell_by_id(lab, "answer-2-1-score", f"score = {get_givens('Ada').s}")
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text("✓ Correct")

    run_cell_by_id(lab, "student", ADA.replace("Ada", "Grace"))
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text("STUDENT has changed")
    run_cell_by_id(lab, "student", ADA)
    expect(run_cell_by_id(lab, "test-2-1-score")).to_contain_text("✓ Correct")
    expect(run_scratch_cell(lab, 'cf.check("2.1.score", 77)')).to_contain_text("✗")
    expect(run_scratch_cell(lab, 'cf.hint("2.1.scor")')).to_have_text(
        "There is no part '2.1.scor'. Did you mean '2.1.score'?"
    )
    expect(run_cell_by_id(lab, "progress")).to_contain_text("✓ 2.1.score")

    lab.execute_command("docmanager:save")
    lab.restart_kernel()
    lab.wait_for_kernel(LESSON)
    expect(run_cell_by_id(lab, "given-2-1-score")).to_contain_text("Run All Cells")
    run_cell_by_id(lab, "student")
    run_scratch_cell(lab, "import cfteach as cf")
    expect(run_scratch_cell(lab, 'cf.check("2.1.score", -2)')).to_contain_text(
        "has not been started"
    )
    run_cell_by_id(lab, "start")
    expect(run_cell_by_id(lab, "progress")).to_contain_text("✓ 2.1.score")

    lab.page.locator(f"#{lab.page.evaluate(PANEL + '.id')}").get_by_text("Validate").click()
    dialog = lab.page.locator(".jp-Dialog")
    expect(dialog).to_contain_text("Part 2.1.class")
    expect(dialog).not_to_contain_text("Part 2.1.score")
    dialog.get_by_role("button", name="OK").click()
    expect(run_scratch_cell(lab, "cf.check_notebook()")).to_contain_text("marks: 1 of")

    lab.open_notebook("level3/level3.ipynb")
    run_cell_by_id(lab, "cfteach_setup")
    expect(run_cell_by_id(lab, "student")).to_contain_text("as in your last notebook")
    expect(run_cell_by_id(lab, "start")).to_contain_text("personal numbers of “Ada”")
    lab.execute_command("docmanager:save")
    assert r"STUDENT = \"Ada\"" in (lab.directory / "level3/level3.ipynb").read_text("utf-8")
