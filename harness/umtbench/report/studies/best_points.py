"""The table of a sweep on dev text that marks its best point over all cells."""

from umtbench.analysis.best_point import BestPoint
from umtbench.html.entries import describe_directions
from umtbench.html.grid import BEST, Entry, Grid, GridRow


def best_point_table(point: BestPoint) -> Grid:
    rows: list[GridRow] = []
    for name, mean in point.means.items():
        entry = Entry("a job has no score", kind="failed")
        if mean is not None:
            entry = Entry(point.metric.show(mean, 2), mean, marks=BEST * (name == point.best))
        rows.append(([name], [entry]))
    caption = (
        f"{point.summary} {describe_directions([point.metric])}The best of several points is partly lucky, "
        f"so report its score on the test and not this one. The cells are {', '.join(point.cells)}."
    )
    return Grid(f"Best point of {point.runs.title}", caption, ["Point"], [f"Mean {point.metric.title}"], rows)
