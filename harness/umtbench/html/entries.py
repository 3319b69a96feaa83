"""Entries that both the report and the leaderboard have."""

from collections.abc import Sequence

from umtbench.common.units import show_duration, show_memory
from umtbench.html.grid import NOT_APPLICABLE, Entry, Kind
from umtbench.results.model import Cost
from umtbench.scoring.metrics import Metric
from umtbench.stats.significance import Estimate, rate_interval

COST_COLUMNS = ["Wall time", "CPU time", "GPU time", "Peak memory"]
COST_CAPTION = (
    "Times are summed over jobs, some of which ran side by side. GPU time is the time for which cards were "
    "held, busy or not. Memory is the largest job's. The CSV has seconds and bytes."
)


def describe_directions(metrics: Sequence[Metric]) -> str:
    return "".join(f"A lower {metric.title} is better. " for metric in metrics if not metric.higher_is_better)


def estimated(found: Estimate | None) -> Entry:
    return Entry(f"{found.value:.1f}", found.value, found.margin) if found else NOT_APPLICABLE


def rate(count: int, trials: int, left_out: int = 0) -> Entry:
    """With its exact 95% interval."""
    failed = [f"{left_out} more failed"] * bool(left_out)
    if not trials:
        return Entry("failed", kind="failed") if left_out else NOT_APPLICABLE
    low, high = rate_interval(count, trials)
    text = f"{count} of {trials} [{low:.0%}–{high:.0%}]"
    kind: Kind = "collapsed" if count else "plain"
    return Entry(text, count / trials, interval=(low, high), details=failed, kind=kind)


def cost_entries(cost: Cost) -> list[Entry]:
    """A figure of 0 was not measured: a container can end before its first sample."""
    times = (cost.seconds, cost.cpu_seconds if cost.peak_memory else 0, cost.gpu_seconds)
    entries = [Entry(show_duration(time), time) if time else NOT_APPLICABLE for time in times]
    memory = Entry(show_memory(cost.peak_memory), cost.peak_memory) if cost.peak_memory else NOT_APPLICABLE
    return [*entries, memory]
