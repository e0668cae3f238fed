"""Browser assertions for explorers and practice, shared by JupyterLab and the classic Notebook."""

import re
from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import maximum_filter, minimum_filter

import cfteach as cf
from cfteach.levels import get_givens
from cfteach.plotting.canvas import get_canvas
from cfteach.plotting.layout import CANVAS_HEIGHT, CANVAS_WIDTH, PLOT_LEFT, PLOT_SIZE, PLOT_TOP
from cfteach.plotting.registry import EXPLORERS, build_scene

MAX_MISMATCHED_PIXELS = 20  # the two renderers differ slightly at sharp corners and in text
TICK_LABEL_PIXELS = 12.5  # 9 pt, on a canvas at its full width
HANDLES = ".noUi-handle, .ui-slider-handle"  # in ipywidgets 8 and 7
SET_SEND_DELAY = """milliseconds => {
    const send = window.undelayedSend ??= WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        setTimeout(() => send.call(this, data), milliseconds);
    };
}"""
# True if the plot, the controls and the readout are all in the viewport and do not overlap.
ALL_IN_VIEW = """live => {
    live.scrollIntoView({block: "center"});
    return [...live.querySelectorAll("svg.cf-picture, .cf-controls, .cf-readout")].every(part => {
        const {left, right, top, bottom} = part.getBoundingClientRect();
        return [[left + 3, top + 3], [right - 3, bottom - 3]].every(
            corner => part.contains(document.elementFromPoint(...corner)));
    });
}"""


def count_mismatched_pixels(image_locator, frame):
    """Compare a screenshot with `frame` as a PNG: count pixels with no similar color nearby."""
    image_locator.evaluate("image => image.decode()")
    pngs = image_locator.screenshot(), get_canvas().render_png(frame.backdrop, frame.shapes)
    # Text outside the plot depends on the matplotlib version.
    plot_box = PLOT_LEFT, PLOT_TOP, PLOT_LEFT + PLOT_SIZE, PLOT_TOP + PLOT_SIZE
    images = [Image.open(BytesIO(png)).convert("RGB") for png in pngs]
    plots = [
        np.asarray(image.resize((CANVAS_WIDTH, CANVAS_HEIGHT)).crop(plot_box), np.int16)
        for image in images
    ]
    neighborhood, tolerance = (5, 5, 1), 70
    return sum(
        np.sum(
            (plot < minimum_filter(other, neighborhood) - tolerance)
            | (plot > maximum_filter(other, neighborhood) + tolerance)
        )
        for plot, other in (plots, plots[::-1])
    )


def assert_frame_displayed(live, frame):
    for label, text in frame.readout.items():
        expect(live.locator(".cf-readout")).to_contain_text(f"{label}: {text}")
    assert count_mismatched_pixels(live.get_by_role("img"), frame) < MAX_MISMATCHED_PIXELS, (
        frame.readout
    )


def check_explorers_fit_and_match_png(notebook):
    cells = [f"cf.explore({name!r})" for name in EXPLORERS]
    notebook.create_notebook("all.ipynb", "import cfteach as cf", *cells)
    notebook.run_cell(0)
    for index, name in enumerate(EXPLORERS, start=1):
        output, scene = notebook.run_cell(index), build_scene(name, get_givens())
        live = output.locator(".cf-live")
        sliders = {key: c for key, c in scene.controls.items() if hasattr(c, "step")}
        values = {}
        for slider_index, (key, slider) in enumerate(sliders.items()):
            handle = live.locator(HANDLES).nth(slider_index)
            handle.press("End")
            # Rounding can make ipywidgets 7 stop one step before the maximum.
            text = live.locator(".widget-readout").nth(slider_index).inner_text()
            number = float(text.replace("−", "-"))
            values[key] = min(slider.values, key=lambda value, n=number: abs(value - n))
            assert values[key] in slider.values[-2:]
            expect(handle).to_have_accessible_name(slider.label)
            expect(handle).to_have_attribute("aria-valuetext", text)
        assert_frame_displayed(live, scene.compute_frame(**values))
        assert live.evaluate(ALL_IN_VIEW), name
        expect(output.locator(".cf-still")).to_be_hidden()


def check_keyboard_input_and_restart(notebook):
    """Keys must not reach the notebook's shortcuts, and a restart must reveal the still."""
    notebook.create_notebook("keys.ipynb", "import cfteach as cf; cf.explore(x1=-0.5)", "")
    output, scene = notebook.run_cell(0), cf.explore(x1=-0.5).scene
    live = output.locator(".cf-live")
    live.locator("select").last.press("b")
    assert_frame_displayed(live, scene.compute_frame(immutable="Both"))
    for key in "ArrowUp", "a", "ArrowUp":
        notebook.page.keyboard.press(key)
    live.locator(HANDLES).first.press("ArrowUp")
    notebook.page.keyboard.press("b")
    assert_frame_displayed(live, scene.compute_frame(immutable="x1", x1=-0.4))
    assert notebook.count_cells() == 2
    check_narrow_layout(notebook.page, live)

    notebook.restart_kernel()
    expect(output.get_by_text("This is a still picture")).to_be_visible()
    expect(live).to_be_hidden()
    still = output.get_by_role("img")
    assert count_mismatched_pixels(still, scene.compute_frame()) < MAX_MISMATCHED_PIXELS


def check_narrow_layout(page, live):
    """In a narrow window or output area, the controls are below a plot of the greatest width."""
    viewport = page.viewport_size
    for viewport_width, output_width in (600, 600), (1024, 580), (1024, 360), (1024, 240):
        page.set_viewport_size(viewport | {"width": viewport_width})
        live.evaluate(
            "(live, width) => { live.style.minWidth = live.style.width = width }",
            f"{output_width}px",
        )
        plot, controls = live.evaluate(
            "live => ['img', '.cf-controls']"
            ".map(selector => live.querySelector(selector).getBoundingClientRect().toJSON())"
        )
        assert controls["top"] >= plot["bottom"] - 1
        assert plot["width"] >= min(output_width, CANVAS_WIDTH) - 1
        assert TICK_LABEL_PIXELS * plot["width"] / CANVAS_WIDTH > 9.5
        assert controls["width"] <= output_width
    page.set_viewport_size(viewport)


def check_practice_with_latency(notebook):
    notebook.create_notebook("practice.ipynb", "import cfteach as cf; cf.practice('2.1.score')")
    output, keyboard = notebook.run_cell(0), notebook.page.keyboard
    question, box = output.get_by_role("list").first, output.get_by_role("textbox")
    box.click()
    notebook.page.evaluate(SET_SEND_DELAY, 300)
    for streak in 1, 2:
        w1, w2, b, x1, x2 = numbers = read_given_numbers(question)
        keyboard.type(f"{15 * (w1 * x1 + w2 * x2 + b)}/15", delay=20)
        keyboard.press("Enter")
        expect(output).to_contain_text(f"Streak: {streak}")
        expect(output).to_contain_text("✓ Correct")
        output.get_by_role("button", name="New problem").press("Enter")
        expect(box).to_have_value("")
        expect(box).to_be_focused()
        assert read_given_numbers(question) != numbers
    output.get_by_role("button", name="Show working").click()
    expect(output).to_contain_text("Solution to 2.1.score")
    notebook.page.evaluate(SET_SEND_DELAY, 0)


def read_given_numbers(question):
    """Return the numbers in a list of three givens, after MathJax has typeset them."""
    formulas = question.locator("math")
    expect(formulas).to_have_count(3)
    return [
        int(n)
        for n in re.findall(r"-?\d+", " ".join(formulas.all_text_contents()).replace("−", "-"))
    ]
