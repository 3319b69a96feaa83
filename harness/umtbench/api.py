"""The public Python interface. Every other module of `umtbench` is internal, and may change."""

from umtbench.errors import InputError
from umtbench.jobs.model import StepFailed
from umtbench.report.page import write_report
from umtbench.results.editions import load_results
from umtbench.results.rows import Row
from umtbench.run import list_jobs, run_suite
from umtbench.scoring import score, score_files
from umtbench.settings import RunSettings
from umtbench.translate import translate_lines

__all__ = [
    "InputError",
    "Row",
    "RunSettings",
    "StepFailed",
    "list_jobs",
    "load_results",
    "run_suite",
    "score",
    "score_files",
    "translate_lines",
    "write_report",
]
