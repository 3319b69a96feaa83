"""Curves with error bars."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from umtbench.common.tables import one_line
from umtbench.html.charts import INK, Chart, series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BARS = "Bars are one standard deviation over the repeats."
_TICKS = 8


@dataclass(frozen=True)
class Plot:
    x: str
    y: str
    lines: Mapping[str, pd.DataFrame]
    """By name: `mean` and `std`, indexed by position."""
    log: bool = False
    levels: Mapping[str, float] = field(default_factory=dict)
    """Horizontal lines, by name."""
    add: Callable[["Axes"], None] | None = None

    def charts(self, title: str, caption: str = BARS) -> Sequence[Chart]:
        """None if it has no point."""
        drawn = sum(not line.empty for line in self.lines.values())
        return [Chart(title, caption, (5.6, 3.4 + 0.1 * drawn), self._draw)] if drawn else []

    def _draw(self, figure: "Figure") -> None:
        axes = figure.add_subplot()
        shown: dict[str, Any] = {}
        for number, (name, line) in enumerate(self.lines.items()):
            if not line.empty:
                x = [one_line(value) if isinstance(value, str) else value for value in line.index]
                bars = line["std"].fillna(0)
                shown[one_line(name)] = axes.errorbar(
                    x, line["mean"], bars, capsize=3, markersize=4, **series(number)
                )
        for name, level in self.levels.items():
            axes.axhline(level, color=INK, linestyle=":", linewidth=1)
            axes.text(0.01, level, one_line(name), va="bottom", size=8, transform=axes.get_yaxis_transform())
        if self.log:
            axes.set_xscale("log", base=2)
            places = sorted(max(self.lines.values(), key=len).index)
            ticks = places[:: -(-len(places) // _TICKS)]
            axes.set_xticks(ticks, [f"{x:,.0f}" for x in ticks], rotation=30 * (len(ticks) > 5))
            axes.minorticks_off()
        elif all(pd.api.types.is_integer_dtype(line.index) for line in self.lines.values() if not line.empty):
            axes.locator_params(axis="x", integer=True)
        if self.add:
            self.add(axes)
        axes.set(xlabel=one_line(self.x) + " (log scale)" * self.log, ylabel=self.y)
        axes.grid()
        figure.legend(shown.values(), shown.keys(), loc="outside lower center", ncols=2)
