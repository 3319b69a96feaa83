"""Line charts with error bars."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from umtbench.common.tables import one_line
from umtbench.html.charts import TEXT_COLOUR, Chart, series_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ERROR_BARS = "Points are means over the repeats, and error bars are one standard deviation."
_MAX_TICKS = 8
DrawFit = Callable[["Axes"], None]


@dataclass(frozen=True)
class Plot:
    x_title: str
    y_title: str
    lines: Mapping[str, pd.DataFrame]
    """The `mean` and `std` of each named line, indexed by the value on the x axis."""
    is_log: bool = False
    levels: Mapping[str, float] = field(default_factory=dict)
    """Horizontal lines, by name."""
    draw_fit: DrawFit | None = None

    def charts(self, title: str, caption: str = ERROR_BARS) -> Sequence[Chart]:
        """Return one chart, or an empty list if there is no point to draw."""
        drawn = sum(not line.empty for line in self.lines.values())
        return [Chart(title, caption, (5.6, 3.4 + 0.1 * drawn), self._draw)] if drawn else []

    def _draw(self, figure: "Figure") -> None:
        axes = figure.add_subplot()
        handles: dict[str, Any] = {}
        for number, (name, line) in enumerate(self.lines.items()):
            if not line.empty:
                x = [one_line(value) if isinstance(value, str) else value for value in line.index]
                bars = line["std"].fillna(0)
                handles[one_line(name)] = axes.errorbar(
                    x, line["mean"], bars, capsize=3, markersize=4, **series_style(number)
                )
        for name, level in self.levels.items():
            axes.axhline(level, color=TEXT_COLOUR, linestyle=":", linewidth=1)
            axes.text(0.01, level, one_line(name), va="bottom", size=8, transform=axes.get_yaxis_transform())
        if self.is_log:
            axes.set_xscale("log", base=2)
            sizes = sorted(max(self.lines.values(), key=len).index)
            ticks = sizes[:: math.ceil(len(sizes) / _MAX_TICKS)]
            axes.set_xticks(ticks, [f"{x:,.0f}" for x in ticks], rotation=30 if len(ticks) > 5 else 0)
            axes.minorticks_off()
        elif all(pd.api.types.is_integer_dtype(line.index) for line in self.lines.values() if not line.empty):
            axes.locator_params(axis="x", integer=True)
        if self.draw_fit:
            self.draw_fit(axes)
        x_title = f"{self.x_title} (log scale)" if self.is_log else self.x_title
        axes.set(xlabel=one_line(x_title), ylabel=self.y_title)
        axes.grid()
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=2)
