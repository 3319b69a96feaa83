"""The built-in metrics, which `metrics=` selects by name. To add one, add a line here."""

from pkgutil import resolve_name

from umtbench.scoring.metrics import Metric

METRICS: list[Metric] = [
    resolve_name("umtbench.scoring.metrics.bleu:BLEU"),
    resolve_name("umtbench.scoring.metrics.chrf:CHRF"),
    resolve_name("umtbench.scoring.metrics.ter:TER"),
    resolve_name("umtbench.scoring.metrics.chrf:CHRF_PLUS_PLUS"),
]

DEFAULT_METRICS = tuple(metric for metric in METRICS if metric.name in ("bleu", "chrf", "ter"))
"""Every run has these."""


def built_in_metric(name: str) -> Metric | None:
    return next((metric for metric in METRICS if metric.name == name.lower()), None)
