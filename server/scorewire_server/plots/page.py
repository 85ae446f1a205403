"""The file format and size that a request asks for."""

from dataclasses import dataclass

from scorewire.v1 import plots_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput

POINTS_PER_INCH = 72
DEFAULT_WIDTH_INCHES = 3.5  # one column of a two-column paper
DEFAULT_DPI = 300
_MOST_INCHES = 30
_INCHES = (1.5, _MOST_INCHES)
_DPI = (30, 2400)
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

    def check_size(self, height_points: float) -> None:
        limits.check("height in inches of a plot with its legend", round(height_points / POINTS_PER_INCH), _MOST_INCHES)
        if self.extension == "png":
            pixels = round(self.width_points * height_points * (self.dpi / POINTS_PER_INCH) ** 2)
            limits.check(f"pixels in a plot at {self.dpi} dpi", pixels, limits.MAX_PLOT_PIXELS)


def page_of(request: plots_pb2.PlotRequest) -> Page:
    if request.format not in _FORMATS:
        raise InvalidInput(f"image format {request.format} is unknown; expected PNG, SVG or PDF")
    width = setting(request.width, "plot width in inches", _INCHES) or DEFAULT_WIDTH_INCHES
    height = setting(request.height, "plot height in inches", _INCHES)
    dpi = int(setting(request.dpi, "plot dpi", _DPI)) or DEFAULT_DPI
    return Page(*_FORMATS[request.format], width * POINTS_PER_INCH, height * POINTS_PER_INCH or None, dpi)


def setting(value: float, what: str, bounds: tuple[float, float]) -> float:
    low, high = bounds
    if value != 0 and not low <= value <= high:
        raise InvalidInput(f"{what} is {value:g}; expected {low:g} to {high:g}, or 0 for the default")
    return value
