"""Gets metrics ready to run. Each external one gets its environment or image, and a snapshot of its files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from umtbench.common import digest, locations
from umtbench.common.folders import temporary_folder
from umtbench.common.processes import available_cores
from umtbench.external_metrics.environment import python_for
from umtbench.external_metrics.loader import MetricFolder, NamedMetric, distinct_metrics, load_metric
from umtbench.results.folder import ResultsFolder
from umtbench.runner.metrics.command import CommandMetric, PreparedCommand
from umtbench.runner.reuse.revisions import current_revision
from umtbench.runtimes.gpus import gpus_wanted, require_gpus
from umtbench.runtimes.manager import RuntimeManager, default_runtime, runtime_class
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.scoring.metrics import Metric
from umtbench.system.environment import PASSED_AND_COUNTED
from umtbench.system.loader import System
from umtbench.system.snapshot import Snapshot, snapshot_folder

_CODE_DIGITS = 12


@contextmanager
def open_metrics(
    metrics: Sequence[NamedMetric | str | Path],
    results: ResultsFolder | None = None,
    settings: RuntimeSettings | None = None,
) -> Iterator[list[Metric]]:
    """Yield metrics that can score until the block ends. `results` is the folder that keeps their scores."""
    named = distinct_metrics(load_metric(str(m)) if isinstance(m, str | Path) else m for m in metrics)
    if all(isinstance(metric, Metric) for metric in named):
        yield [metric for metric in named if isinstance(metric, Metric)]
        return
    settings = settings or RuntimeSettings(threads=available_cores())
    with ExitStack() as stack:
        workspace = stack.enter_context(snapshot_folder(results.snapshots) if results else temporary_folder())
        runtimes = stack.enter_context(RuntimeManager(settings, results.root if results else workspace))
        yield [m if isinstance(m, Metric) else _prepare(m, runtimes, workspace, results) for m in named]


def check_metric(metric: NamedMetric) -> None:
    """Refuse a metric whose program or script is missing. Nothing is installed or written."""
    if isinstance(metric, MetricFolder):
        system = System(metric.path, metric.manifest.for_runtime())
        system.check_line_ends()
        if not system.manifest.image:
            system.check_commands()


def _prepare(
    folder: MetricFolder, runtimes: RuntimeManager, workspace: Path, results: ResultsFolder | None
) -> CommandMetric:
    check_metric(folder)
    manifest = folder.manifest
    if manifest.requirements:
        python = python_for(folder.path / manifest.requirements, manifest.name)
        manifest = manifest.model_copy(update={"python": str(python)})
    system = System(folder.path, manifest.for_runtime())
    name, chosen = default_runtime(system.manifest), runtimes.settings.runtime
    if manifest.image and chosen and runtime_class(chosen).in_container and not system.image_path:
        name = chosen
    runtime, private = runtime_class(name), [locations.data_cache(), *([results.root] if results else [])]
    files = runtime.find_files(system, private, runtimes.settings)
    snapshot = Snapshot.take(system, files, workspace, in_container=runtime.in_container)
    count = gpus_wanted(manifest.resources.gpus) if runtimes.settings.gpus is None else runtimes.settings.gpus
    limits = runtimes.settings.limits(manifest.resources, require_gpus(count, manifest.name)[:count])
    image = runtimes.open(name).prepare(snapshot, count)

    asked = {key: value for key, value in snapshot.variable_hashes.items() if key not in PASSED_AND_COUNTED}
    code = digest.of_values(snapshot.code, manifest.score, manifest.env, asked, image and image.id)
    version, revision = digest.of_values(code, snapshot.variable_hashes, folder.manifest.python), None
    if results:
        revision = current_revision(results.revisions(version), system, used=())
        version = digest.of_values(version, revision.path.name)
    command = PreparedCommand(runtimes, name, snapshot, limits, workspace, revision)
    return CommandMetric(folder, code[:_CODE_DIGITS], version, command)
