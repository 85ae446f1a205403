"""What a request for plots may ask. The server checks it, and so does the command line before it scores anything."""

import re

from scorewire.codec import CodecError
from scorewire.v1.plots_pb2 import PLOT_KIND_BY_TAG, LineStyle, PlotRequest

INCHES = (1.5, 30)
DPI = (30, 2400)
DASHES = ("solid", "dashed", "dotted", "dashdot")
MARKERS = ("circle", "square", "triangle", "diamond", "down", "plus", "cross", "star", "none")
_LINE_WIDTHS = (0.2, 8)
_FARTHEST = 1e100
_CSS_COLORS = """
    aliceblue antiquewhite aqua aquamarine azure beige bisque black blanchedalmond blue blueviolet brown burlywood
    cadetblue chartreuse chocolate coral cornflowerblue cornsilk crimson cyan darkblue darkcyan darkgoldenrod
    darkgray darkgreen darkgrey darkkhaki darkmagenta darkolivegreen darkorange darkorchid darkred darksalmon
    darkseagreen darkslateblue darkslategray darkslategrey darkturquoise darkviolet deeppink deepskyblue dimgray
    dimgrey dodgerblue firebrick floralwhite forestgreen fuchsia gainsboro ghostwhite gold goldenrod gray green
    greenyellow grey honeydew hotpink indianred indigo ivory khaki lavender lavenderblush lawngreen lemonchiffon
    lightblue lightcoral lightcyan lightgoldenrodyellow lightgray lightgreen lightgrey lightpink lightsalmon
    lightseagreen lightskyblue lightslategray lightslategrey lightsteelblue lightyellow lime limegreen linen magenta
    maroon mediumaquamarine mediumblue mediumorchid mediumpurple mediumseagreen mediumslateblue mediumspringgreen
    mediumturquoise mediumvioletred midnightblue mintcream mistyrose moccasin navajowhite navy oldlace olive
    olivedrab orange orangered orchid palegoldenrod palegreen paleturquoise palevioletred papayawhip peachpuff peru
    pink plum powderblue purple rebeccapurple red rosybrown royalblue saddlebrown salmon sandybrown seagreen
    seashell sienna silver skyblue slateblue slategray slategrey snow springgreen steelblue tan teal thistle tomato
    turquoise violet wheat white whitesmoke yellow yellowgreen
"""


def check(request: PlotRequest) -> None:
    _check_setting(request.width, "plot width in inches", INCHES)
    _check_setting(request.height, "plot height in inches", INCHES)
    _check_setting(request.dpi, "plot dpi", DPI)
    for name, ends in (("x_range", request.x_range), ("y_range", request.y_range)):
        is_reversed = ends.HasField("low") and ends.HasField("high") and ends.low >= ends.high
        if is_reversed or not (abs(ends.low) <= _FARTHEST and abs(ends.high) <= _FARTHEST):
            raise CodecError(f"`{name}` is {ends.low:g} to {ends.high:g}; expected finite numbers, the lower first")
    if not request.against and (request.lines or PLOT_KIND_BY_TAG in request.kinds):
        raise CodecError("a plot against a tag needs `against`, the tag's key")
    if request.against and (request.sequence or request.sequences) and not request.kinds:
        raise CodecError("a plot against a tag shows whole results, and not a sequence")
    if request.against and request.kinds and PLOT_KIND_BY_TAG not in request.kinds:
        raise CodecError("`against` is for the plot by_tag, which is not among the kinds asked for")
    for style in request.styles:
        _check_style(style, f"the style of {style.name[:50]!r}")


def _check_style(style: LineStyle, what: str) -> None:
    color = style.color.lower()
    if color and not re.fullmatch("#[0-9a-f]{6}", color) and color not in _CSS_COLORS.split():
        raise CodecError(f"{what} has the colour {style.color[:50]!r}; expected a CSS colour name or '#rrggbb'")
    for part, value, known in (("dash", style.dash, DASHES), ("marker", style.marker, MARKERS)):
        if value and value not in known:
            raise CodecError(f"{what} has the {part} {value[:50]!r}; expected one of {', '.join(known)}")
    _check_setting(style.width, f"the width in {what}", _LINE_WIDTHS)


def _check_setting(value: float, what: str, bounds: tuple[float, float]) -> None:
    """Zero stands for the default."""
    low, high = bounds
    if value != 0 and not low <= value <= high:
        raise CodecError(f"{what} is {value:g}; expected {low:g} to {high:g}")
