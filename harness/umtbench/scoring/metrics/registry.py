"""Every metric, in the order of the report's columns. To add a metric, add a line here."""

from pkgutil import resolve_name

from umtbench.scoring.metrics import Metric

METRICS: list[Metric] = [
    resolve_name("umtbench.scoring.metrics.bleu:BLEU"),
    resolve_name("umtbench.scoring.metrics.chrf:CHRF"),
    resolve_name("umtbench.scoring.metrics.ter:TER"),
]
