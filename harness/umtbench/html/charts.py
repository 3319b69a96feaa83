"""Charts as SVG whose text stays text, and whose ink follows the page's colour."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lxml import etree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK = "#010203"
"""Stands for the colour of the surrounding text, which is black in a file on its own."""
# Okabe and Ito's colours, less yellow and black. A series has a shape and a dash too.
COLOURS = ("#1f83c4", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c")
_MARKERS = "os^DvP*X"
_DASHES = ("-", "--", "-.")
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.alpha": 0.15,
    "grid.color": INK,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    inches: tuple[float, float]
    draw: Callable[["Figure"], None]


def series(number: int) -> dict[str, Any]:
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def as_svg(chart: Chart, name: str) -> str:
    """`name` keeps its ids apart from those of other charts on a page."""
    from matplotlib import style
    from matplotlib.figure import Figure

    stream = io.BytesIO()
    with style.context([_STYLE | {"svg.hashsalt": name}], after_reset=True), warnings.catch_warnings():
        # The viewer's own fonts draw the text. Labels too long for the layout are drawn all the same.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        figure = Figure(chart.inches, layout="constrained")
        chart.draw(figure)
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(stream, format="svg", transparent=True, metadata=metadata)
    root = etree.fromstring(stream.getvalue())
    for element in root.iter("{*}*"):
        if element.tag.endswith("}g"):
            element.attrib.pop("id", "")
        if look := element.get("style"):
            element.set("style", look.replace(INK, "currentColor"))
    root.set("fill", "currentColor")
    root.set("role", "img")
    root.set("aria-label", chart.title)
    return etree.tostring(root, encoding="unicode")
