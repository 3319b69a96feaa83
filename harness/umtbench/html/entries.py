"""Table entries that both the report and the leaderboard show: estimates, rates and costs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from umtbench.common.units import show_duration, show_memory
from umtbench.html.grid import NOT_APPLICABLE, SIGNIFICANT, Entry, Kind, number_entry, signed
from umtbench.results.model import Cost
from umtbench.scoring.metrics import Metric
from umtbench.stats.significance import Estimate, is_significant, rate_interval

INTERVAL_NOTE = (
    "± is half the width of the 95% interval. It covers the choice of test documents (of lines, if the "
    "test has no documents), and the variance between seeds if there are several."
)
COST_COLUMNS = ["Wall time", "CPU time", "GPU time", "Peak memory"]
COST_CAPTION = (
    "Times are sums over the jobs, even if they ran at the same time. GPU time is the time for which GPUs "
    "were reserved, busy or not. Peak memory is the highest of any job. The CSV file has seconds and bytes."
    " Work that several jobs share is counted once."
)
TOKEN_CAPTION = "Requests and tokens are as the system reported them for its finished jobs."


def describe_directions(metrics: Sequence[Metric]) -> str:
    return "".join(f"A lower {metric.title} is better. " for metric in metrics if not metric.higher_is_better)


def estimate_entry(estimate: Estimate | None, decimals: int = 1) -> Entry:
    if estimate is None:
        return NOT_APPLICABLE
    return Entry(f"{estimate.value:z.{decimals}f}", estimate.value, estimate.margin, decimals=decimals)


def difference_entry(size: float, p_value: float, decimals: int, margin: float | None = None) -> Entry:
    entry = Entry(signed(size, decimals), size, margin, decimals, p_value=p_value)
    return replace(entry, marks=SIGNIFICANT) if is_significant(p_value) else replace(entry, kind="muted")


def collapse_rate_entry(count: int, trials: int, left_out: int = 0) -> Entry:
    """Show a collapse rate with its exact 95% interval. `left_out` failed runs are not among the trials."""
    if not trials:
        return Entry("failed", kind="failed") if left_out else NOT_APPLICABLE
    details = [f"{left_out} more failed"] if left_out else []
    low, high = rate_interval(count, trials)
    text = f"{count} of {trials} [{low:.0%}–{high:.0%}]"
    kind: Kind = "collapsed" if count else "plain"
    return Entry(text, count / trials, interval=(low, high), details=details, kind=kind)


def cost_entries(cost: Cost) -> list[Entry]:
    """A value of 0 is shown as not measured, because a container can end before its usage is first read."""
    times = (cost.seconds, cost.cpu_seconds if cost.peak_memory else 0, cost.gpu_seconds)
    entries = [Entry(show_duration(time), time) if time else NOT_APPLICABLE for time in times]
    memory = Entry(show_memory(cost.peak_memory), cost.peak_memory) if cost.peak_memory else NOT_APPLICABLE
    return [*entries, memory]


def reported(titles: Mapping[str, str], costs: Collection[Cost]) -> dict[str, str]:
    """Keep the titles of the counts that any of the costs has."""
    return {name: title for name, title in titles.items() if any(name in cost.counts for cost in costs)}


def count_entries(cost: Cost, names: Iterable[str]) -> list[Entry]:
    return [number_entry(cost.counts.get(name), digits=0) for name in names]
