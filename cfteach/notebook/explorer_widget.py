"""Display of a scene in a notebook: a widget while the kernel runs, and a still otherwise."""

from base64 import b64encode
from functools import lru_cache
from html import escape
from math import ceil

import ipywidgets
from IPython.display import display
from ipywidgets import HTML, Box, VBox
from traitlets import CFloat

from cfteach.notebook.kernel import RUN_ALL, get_nbgrader_stage
from cfteach.notebook.live import DISCONNECTED, display_widget, make_style_sheet
from cfteach.plotting.canvas import get_canvas
from cfteach.plotting.controls import Control, Dropdown
from cfteach.plotting.layout import CANVAS_HEIGHT, CANVAS_WIDTH, MIN_DISPLAY_WIDTH
from cfteach.plotting.palette import DARK_MODE_FILTER
from cfteach.plotting.scene import Backdrop, Frame, Scene
from cfteach.plotting.svg import render_overlay

_FONT_SIZE = 14  # CSS pixels. Other lengths are in ems, so `size` scales the whole explorer.
_PLOT_WIDTH = f"{CANVAS_WIDTH / _FONT_SIZE}em"
# A plot that is wider than its pane scrolls sideways, while the controls and the readout stay.
_STACKED_CSS = f"""
.cf-live .cf-grid {{grid-template: "picture" "controls" "readout"
    / minmax(min({MIN_DISPLAY_WIDTH}px, {_PLOT_WIDTH}), {_PLOT_WIDTH}); overflow-x: auto}}
.cf-live :is(.cf-controls, .cf-readout) {{position: sticky; left: 0; max-width: calc(100cqw - 4px)}}
"""

# The backdrop and the overlay share one grid cell, which keeps them aligned. Below 42em, two
# columns would shrink tick labels under 10 px, so the layout becomes one column.
_WIDGET_CSS = f"""
.cf-live {{container-type: inline-size; width: 100%; margin: 0}}
.cf-live :not(svg, svg *) {{font-size: inherit !important}}
.cf-live .cf-grid {{display: grid; width: 100%; max-width: 66em; margin: 0; gap: 0 1em;
    grid-template: "picture controls" auto "picture readout" 1fr
        / minmax(0, {_PLOT_WIDTH}) minmax(15em, 1fr)}}
@container (width < 42em) {{{_STACKED_CSS}}}
@media (width < 700px) {{{_STACKED_CSS}}}
.cf-live .cf-layer, .cf-live .cf-layer > .widget-html-content {{display: contents}}
.cf-live .cf-picture {{grid-area: picture; width: 100%; height: auto; margin: 0;
    aspect-ratio: {CANVAS_WIDTH} / {CANVAS_HEIGHT}; align-self: start}}
.cf-live .cf-readout {{grid-area: readout; line-height: 1.35; overflow-wrap: anywhere}}
.cf-live .cf-controls {{grid-area: controls; margin: 0}}
.cf-live .cf-controls > * {{flex-wrap: wrap; width: auto; height: auto; margin: 0.15em 2px}}
.cf-live .cf-controls label {{width: 100%; height: auto; line-height: 1.2; text-align: left}}
.cf-live .widget-readout {{min-width: 4em; max-width: none; height: auto; line-height: 1.5}}
.cf-live .widget-dropdown > select {{height: 1.8em; appearance: auto; background-image: none}}
.cf-live .widget-slider .noUi-handle {{border: 2px solid #808080}}
.cf-live .noUi-handle:focus-visible {{outline: 2px solid}}
"""
# Shows the fallback still once its widget is disconnected; other front ends keep the widget's last
# frame. The `:has` selectors are scoped to output areas, since a page-wide one slows every move.
_STILL_CSS = f"""<style>
:is(.jp-OutputArea, .output_wrapper):not(:has(.cf-live:not({DISCONNECTED}))) .cf-backup {{
  display: block}}
.output_wrapper .cf-live{DISCONNECTED} {{display: none !important}}
.jp-OutputArea-child:not(:has(.cf-live:not({DISCONNECTED}))):has(
  + .jp-OutputArea-child .cf-backup) {{
    display: none}}
[data-jp-theme-light=false] .cf-picture {{filter: {DARK_MODE_FILTER}}}
</style>"""
# ipywidgets leaves slider handles unnamed, and sets aria-valuetext to an unrounded float. This
# copies the visible label and readout to the handle, in ipywidgets 8 (noUi) and 7 (jQuery UI).
_SLIDER_ARIA_SCRIPT = """
for (const slider of this.closest('.cf-widget')?.querySelectorAll('.widget-slider') ?? []) {
    const handle = slider.querySelector('.noUi-handle, .ui-slider-handle');
    const readout = slider.querySelector('.widget-readout');
    const updateValueText = () => {
        if (handle.ariaValueText != readout.textContent) handle.ariaValueText = readout.textContent;
    };
    handle.role = 'slider';
    handle.ariaLabel = slider.querySelector('label').textContent;
    new MutationObserver(updateValueText).observe(
        slider, {subtree: true, childList: true, attributeFilter: ['aria-valuetext']});
    updateValueText();
}
"""
_STILL_NOTICE = f"This is a still picture, with no controls. {RUN_ALL}"


class _NonEchoingSlider(ipywidgets.FloatSlider):
    """A slider whose updates the kernel does not echo, which saves one message per move."""

    value = CFloat().tag(sync=True, echo_update=False)


class Explorer(Box):
    """A scene's plot, controls and readout as a widget.

    Messages cost more than rendering, so a move sends one: the SVG overlay with the readout.
    `inputs` maps each control's name to its ipywidget.
    """

    def __init__(self, scene: Scene, size: float = 1) -> None:
        super().__init__()
        self.scene, self.size, self.css_class = scene, size, f"cf-{self.model_id}"
        self.inputs = {name: _make_input(control) for name, control in scene.controls.items()}
        self.backdrop_layer = HTML().add_class("cf-layer")
        self.overlay_layer = HTML().add_class("cf-layer").add_class("cf-status")
        # A saved widget has no output, so a still follows it, hidden while the widget is live.
        instance_css = (
            f".{self.css_class} {{font-size: {_FONT_SIZE * size}px}} "
            f".{self.css_class}-still {{display: none}}"
        )
        grid = Box(
            [
                self.backdrop_layer,
                VBox(list(self.inputs.values())).add_class("cf-controls"),
                self.overlay_layer,
                HTML(f'<style onload="{_SLIDER_ARIA_SCRIPT}"></style>', layout={"display": "none"}),
                make_style_sheet(_WIDGET_CSS + instance_css),
            ]
        )
        self.children = [grid.add_class("cf-grid").add_class("cf-widget")]
        self.add_class("cf-live").add_class(self.css_class)
        self._update_layers()
        # The front end throttles updates until the callback returns, so frames do not queue.
        for widget in self.inputs.values():
            widget.observe(self._update_layers, "value")

    def compute_frame(self) -> Frame:
        """Return the frame for the current values of the inputs."""
        values = {name: widget.value for name, widget in self.inputs.items()}
        return self.scene.compute_frame(**values)

    def _update_layers(self, change: object = None) -> None:
        frame = self.compute_frame()
        # traitlets sends a value only if it has changed, so the backdrop is rarely sent.
        self.backdrop_layer.value = _render_backdrop(
            frame.backdrop, self.scene.description, self.size
        )
        self.overlay_layer.value = render_overlay(frame) + _render_readout(frame)

    def _ipython_display_(self) -> None:
        is_interactive = not get_nbgrader_stage()
        if is_interactive:
            display_widget(self)
        widget_class = self.css_class if is_interactive else ""
        display_still(self.scene, self.size, self.compute_frame(), widget_class)


def display_still(
    scene: Scene, size: float = 1, frame: Frame | None = None, widget_class: str = ""
) -> None:
    """Display `frame`, by default the scene's first, as HTML, PNG and plain text.

    If `widget_class` is set, the still is hidden while the widget with that CSS class is live.
    """
    frame = frame or scene.compute_frame()
    png = b64encode(get_canvas(ceil(2 * size)).render_png(frame.backdrop, frame.shapes)).decode()
    alt_text = scene.describe_frame(frame)
    width, height = round(size * CANVAS_WIDTH), round(size * CANVAS_HEIGHT)
    style = f"min-width: {min(width, MIN_DISPLAY_WIDTH)}px; max-width: 100%; height: auto"
    html = _render_image(png, alt_text, f'width="{width}" style="{style}"')
    if frame.readout or widget_class:
        notice = f"<i>{_STILL_NOTICE}</i>" if widget_class else ""
        html = (
            '<div style="display: flex; flex-wrap: wrap; gap: 0 1em; '
            f'font-size: {_FONT_SIZE * size}px">'
            f'<div style="flex: 1 1 26em; max-width: {width}px; overflow: auto">{html}</div>'
            '<div style="flex: 1 1 15em; max-width: 32em; line-height: 1.35">'
            f"{_render_readout(frame)}{notice}</div></div>"
        )
    classes = f"cf-still cf-backup {widget_class}-still" if widget_class else "cf-still"
    html = f'<div class="{classes}">{_STILL_CSS}{html}</div>'
    display(
        {"text/html": html, "image/png": png, "text/plain": alt_text},
        metadata={"image/png": {"width": width, "height": height, "alt": alt_text}},
        raw=True,
    )


def _make_input(control: Control) -> ipywidgets.FloatSlider | ipywidgets.Dropdown:
    if isinstance(control, Dropdown):
        return ipywidgets.Dropdown(
            options=control.values, value=control.default, description=control.label
        )
    return _NonEchoingSlider(
        value=control.default,
        min=control.minimum,
        max=control.maximum,
        step=control.step,
        description=control.label,
        readout_format=f".{control.decimals}f",
    )


def _render_readout(frame: Frame) -> str:
    rows = "".join(
        f"<div><b>{escape(label)}:</b> {escape(text)}</div>"
        for label, text in frame.readout.items()
    )
    classes = "cf-readout tex2jax_ignore mathjax_ignore"  # dollar amounts are not formulas
    return f'<div class="{classes}" style="margin: 0.5em 2px">{rows}</div>'


@lru_cache(maxsize=16)
def _render_backdrop(backdrop: Backdrop, alt_text: str, size: float) -> str:
    png = get_canvas(ceil(2 * size)).render_png(backdrop)
    return _render_image(b64encode(png).decode(), alt_text)


def _render_image(base64_png: str, alt_text: str, attributes: str = "") -> str:
    source = f"data:image/png;base64,{base64_png}"
    return f'<img class="cf-picture" src="{source}" alt="{escape(alt_text)}" {attributes}>'
