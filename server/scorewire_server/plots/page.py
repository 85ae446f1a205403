"""The file format and size that a request asks for."""

from dataclasses import dataclass

from scorewire.codec.plot_settings import INCHES
from scorewire.v1 import plots_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput
from scorewire_server.plots.chart import Chart

POINTS_PER_INCH = 72
DEFAULT_WIDTH_INCHES = 3.5  # one column of a two-column paper
DEFAULT_DPI = 300
_AXES_HEIGHT_PER_WIDTH = 0.6  # of the page, where its height is free
_ROW_HEIGHT = 6  # points for a row of bars
_FORMATS = {
    plots_pb2.IMAGE_FORMAT_UNSPECIFIED: ("png", "image/png"),
    plots_pb2.IMAGE_FORMAT_PNG: ("png", "image/png"),
    plots_pb2.IMAGE_FORMAT_SVG: ("svg", "image/svg+xml"),
    plots_pb2.IMAGE_FORMAT_PDF: ("pdf", "application/pdf"),
}


@dataclass(frozen=True)
class Page:
    extension: str
    media_type: str
    width_points: float
    height_points: float | None  # None grows with the legend
    dpi: int

    def axes_height(self, chart: Chart) -> float:
        """In points, where the page's height is free."""
        rows = len(chart.y.ticks) if chart.spans else 0
        usual = self.width_points * (0.8 if chart.radar else _AXES_HEIGHT_PER_WIDTH)
        return max(usual, min(rows * _ROW_HEIGHT, 1.5 * self.width_points, 10 * POINTS_PER_INCH))

    def check_size(self, height_points: float) -> None:
        limits.check("height in inches of a plot with its legend", round(height_points / POINTS_PER_INCH), INCHES[1])
        if self.extension == "png":
            pixels = round(self.width_points * height_points * (self.dpi / POINTS_PER_INCH) ** 2)
            limits.check(f"pixels in a plot at {self.dpi} dpi", pixels, limits.MAX_PLOT_PIXELS)


def page_of(request: plots_pb2.PlotRequest) -> Page:
    if request.format not in _FORMATS:
        raise InvalidInput(f"image format {request.format} is unknown; expected PNG, SVG or PDF")
    width, height = (request.width or DEFAULT_WIDTH_INCHES) * POINTS_PER_INCH, request.height * POINTS_PER_INCH
    return Page(*_FORMATS[request.format], width, height or None, request.dpi or DEFAULT_DPI)
