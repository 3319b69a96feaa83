"""Finds the metrics that a user names: built-in ones, bundled ones, and folders."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.config import parse, read_yaml
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.external_metrics.manifest import MANIFEST, MetricManifest
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.registry import METRICS, built_in_metric

_BUNDLED = Path(__file__).resolve().parent / "bundled"


@dataclass(frozen=True)
class MetricFolder:
    path: Path
    manifest: MetricManifest

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def origin(self) -> str:
        """The word for `metrics=` that finds it again from any working folder."""
        return self.path.name if self.path.parent == _BUNDLED else str(self.path)


NamedMetric = Metric | MetricFolder


def bundled_metrics() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(_BUNDLED.glob(f"*/{MANIFEST}"))}


def load_metric(word: str, start: Path = Path(), also_known: Iterable[str] = ()) -> NamedMetric:
    """Find a metric by its name, or by its folder, relative to `start`."""
    if metric := built_in_metric(word):
        return metric
    bundled, folder = bundled_metrics(), (start / Path(word).expanduser()).resolve()
    if own := bundled.get(word.lower()):
        if (folder / MANIFEST).is_file() and folder != own:
            raise InputError(
                f"'{word}' is both a bundled metric and a folder here; "
                f"write ./{word} for the folder, or {own} for the other"
            )
        folder = own
    elif folder.name == MANIFEST:
        folder = folder.parent
    if not (folder / MANIFEST).is_file():
        known = [*(metric.name for metric in METRICS), *bundled, *also_known]
        raise InputError(f"{unknown('metric', word, known)} (there is no {folder / MANIFEST})")
    return MetricFolder(folder, parse(MetricManifest, read_yaml(folder / MANIFEST), folder / MANIFEST))


def metric_name(word: str, also_known: Iterable[str] = ()) -> str:
    return load_metric(word, also_known=also_known).name


def distinct_metrics(metrics: Iterable[NamedMetric]) -> list[NamedMetric]:
    """Drop repeats. Results hold scores by name, so two metrics cannot share one."""
    by_name: dict[str, NamedMetric] = {}
    for metric in metrics:
        if by_name.setdefault(metric.name, metric) != metric:
            raise InputError(f"two metrics are named '{metric.name}'; change the `name` of one")
    return list(by_name.values())


def load_headline(word: str, among: Sequence[NamedMetric], start: Path = Path()) -> NamedMetric:
    """`metric=` may give the name of one of `metrics=`, or any other metric."""
    names = {metric.name: metric for metric in among}
    return names.get(word) or load_metric(word, start, names)
