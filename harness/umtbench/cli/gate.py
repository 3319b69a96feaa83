"""`bench gate`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from umtbench.cli.output import show
from umtbench.common.errors import InputError
from umtbench.gate.settings import GateSettings
from umtbench.settings import UserPath


class GateKeys(GateSettings):
    format: Literal["table", "markdown", "json"] = Field("table", description="What to print.")
    markdown: UserPath | None = Field(None, description="Also write this file, for a pull request.")
    junit: UserPath | None = Field(None, description="Also write this file, as JUnit XML.")

    @model_validator(mode="after")
    def _files_differ(self) -> Self:
        if self.markdown and self.markdown == self.junit:
            raise ValueError("markdown= and junit= name the same file; give each its own")
        return self


def gate(keys: GateKeys) -> int:
    from umtbench.gate.compare import run_gate
    from umtbench.gate.formats import Format, render_refusal, render_verdict

    wanted: dict[Format, Path | None] = {"markdown": keys.markdown, "junit": keys.junit}
    files = {form: path for form, path in wanted.items() if path}
    try:
        verdict = run_gate(keys)
    except InputError as error:
        for form, path in files.items():
            _write(path, render_refusal(str(error), form))
        raise
    for form, path in files.items():
        _write(path, render_verdict(verdict, form))
    show(render_verdict(verdict, keys.format))
    if keys.max_seeds:
        from umtbench.report.refresh import refresh_report

        for out in (keys.baseline, keys.candidate):
            if (out / "report").is_dir():
                refresh_report(out)
    return verdict.exit_status


def _write(path: Path, text: str) -> None:
    """Write in place, not atomically: the path may be a device, or a file that CI holds open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{text}\n".encode())
