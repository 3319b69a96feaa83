"""The public Python interface. Every other module of `umtbench` is internal, and may change."""

from umtbench.authoring.conformance import check_system
from umtbench.authoring.scaffold import init_system
from umtbench.authoring.settings import CheckSettings
from umtbench.common.errors import InputError
from umtbench.compare.run import ComparisonResult, compare_outputs
from umtbench.compare.settings import CompareSettings
from umtbench.diagnosis.diagnose import Diagnosis, diagnose_corpora
from umtbench.diagnosis.settings import DiagnoseSettings
from umtbench.doctor.examine import examine
from umtbench.doctor.gpu import GpuFinding, examine_gpu
from umtbench.gate.compare import run_gate
from umtbench.gate.settings import GateSettings
from umtbench.gate.verdict import Verdict
from umtbench.importing.run import import_outputs
from umtbench.importing.settings import ImportSettings
from umtbench.leaderboard.building import Board, build_leaderboard
from umtbench.leaderboard.packing import submit
from umtbench.leaderboard.settings import BoardSettings, SubmitSettings
from umtbench.model_export.export import export_model
from umtbench.model_export.record import ModelExport
from umtbench.model_export.settings import ModelExportSettings
from umtbench.report.page import write_report
from umtbench.results.comparable import load_results
from umtbench.results.model import StepFailed
from umtbench.results.rows import Row
from umtbench.runner.dry_run import list_jobs
from umtbench.runner.export import export_data
from umtbench.runner.metrics.opening import open_metrics
from umtbench.runner.pack import PackSettings, pack_images
from umtbench.runner.run import run_suite
from umtbench.runner.settings import RunSettings
from umtbench.runner.translate import translate_lines
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.scoring import score, score_files
from umtbench.settings import ExportSettings
from umtbench.upkeep.clean import Cleaning, clean_results
from umtbench.upkeep.logs import Log, read_logs
from umtbench.upkeep.merge import Merge, merge_results
from umtbench.upkeep.remove import Removal, remove_jobs
from umtbench.upkeep.settings import CleanSettings, LogSettings, MergeSettings, RemoveSettings, StatusSettings
from umtbench.upkeep.status import Status, read_status

__all__ = [
    "Board",
    "BoardSettings",
    "CheckSettings",
    "CleanSettings",
    "Cleaning",
    "CompareSettings",
    "ComparisonResult",
    "DiagnoseSettings",
    "Diagnosis",
    "ExportSettings",
    "GateSettings",
    "GpuFinding",
    "ImportSettings",
    "InputError",
    "Log",
    "LogSettings",
    "Merge",
    "MergeSettings",
    "ModelExport",
    "ModelExportSettings",
    "PackSettings",
    "Removal",
    "RemoveSettings",
    "Row",
    "RunSettings",
    "RuntimeSettings",
    "Status",
    "StatusSettings",
    "StepFailed",
    "SubmitSettings",
    "Verdict",
    "build_leaderboard",
    "check_system",
    "clean_results",
    "compare_outputs",
    "diagnose_corpora",
    "examine",
    "examine_gpu",
    "export_data",
    "export_model",
    "import_outputs",
    "init_system",
    "list_jobs",
    "load_results",
    "merge_results",
    "open_metrics",
    "pack_images",
    "read_logs",
    "read_status",
    "remove_jobs",
    "run_gate",
    "run_suite",
    "score",
    "score_files",
    "submit",
    "translate_lines",
    "write_report",
]
