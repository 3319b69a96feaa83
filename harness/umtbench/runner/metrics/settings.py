"""The keys that `bench score` and `bench compare` share: how files are scored, and with which metrics."""

from pydantic import Field, NonNegativeInt

from umtbench.common.config import Config
from umtbench.common.processes import available_cores
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.settings import METRICS_HELP, Commas, NamesOrPaths, UserPaths
from umtbench.sources.arguments import FileArgument
from umtbench.sources.interface import LanguageCode

HYP = "Outputs, with commas between. Each is a path, a glob, or keys such as '{file: out.tsv, column: 2}'."
REF = "One or more references, in the same form."


class MetricLimits(Config):
    """What the command of an external metric may use."""

    gpus: NonNegativeInt | None = Field(None, description="GPUs for a metric. Default: its own number, or 0.")
    allow: UserPaths = Field((), description="Outside folders that a metric's container may be given.")
    allow_env: Commas[str] = Field((), description="Variables that a metric's container may be given.")

    @property
    def for_metrics(self) -> RuntimeSettings:
        return RuntimeSettings(
            threads=available_cores(), gpus=self.gpus, allow=self.allow, allow_env=self.allow_env
        )


class FileScoring(MetricLimits):
    src: FileArgument | None = Field(None, description="The source. Some metrics and checks need it.")
    metrics: NamesOrPaths = Field((), description=METRICS_HELP)
    language: LanguageCode | None = Field(None, description="The target language. Some formats need it.")
    tokenize: str | None = Field(
        None, description="BLEU's tokeniser, as sacreBLEU names it. Default: one that suits the script."
    )
    lowercase: bool = Field(False, description="Ignore case, in BLEU and in chrF.")
    normalize: bool = Field(
        True,
        description="Use Unicode's NFC, and leave out direction marks and lines with no reference. "
        "false gives sacreBLEU's raw figure.",
    )
