"""Dimensions of the canvas and of the square plot on it, in CSS pixels."""

CANVAS_WIDTH, CANVAS_HEIGHT = 464, 496
PLOT_LEFT, PLOT_TOP, PLOT_SIZE = 64, 12, 384  # the legend is below the plot
MIN_DISPLAY_WIDTH = 364  # tick labels are then 10 px; in a narrower pane, the canvas scrolls
PIXELS_PER_INCH = 100
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH

Window = tuple[float, float, float, float]  # (left, right, bottom, top) in data coordinates
