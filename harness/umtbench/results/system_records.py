"""What the results store about a system."""

from pydantic import BaseModel, JsonValue

from umtbench.runtimes.calls import Image
from umtbench.system.manifest import Pretraining, Supervision, track_of
from umtbench.system.weights.record import UsedWeights, WeightsDescription


class SystemDescription(BaseModel, frozen=True):
    """The fields that both a job and a submission to the leaderboard store about a system."""

    name: str
    label: str | None
    description: str
    supervision: Supervision
    pretraining: Pretraining
    preset: str | None
    params: dict[str, JsonValue]
    code: str
    """The hash of the system's files."""
    imported: bool = False
    """True if its outputs were made elsewhere, so that nothing is known of how it was trained."""
    weights: WeightsDescription | None = None
    network: bool = False
    """True if its manifest says that its commands use the network."""
    reads_text: bool = True
    """False if it was given no training text. Earlier releases did not store this."""

    @property
    def server_model(self) -> str:
        """The model that a system with the network asks for, if its parameter `model` names one."""
        name = self.params.get("model")
        return name if self.network and not self.weights and isinstance(name, str) else ""

    @property
    def title(self) -> str:
        title = f"{self.name} ({self.label})" if self.label else self.name
        return f"{title} [imported]" if self.imported else title

    @property
    def track(self) -> str:
        """Systems are ranked only within a track."""
        return track_of(self.supervision, self.pretraining)


class SystemSetting(SystemDescription, frozen=True):
    """A system with its parameters chosen."""

    baseline: bool
    overridden: list[str] = []
    """The parameters that the user set."""
    departures: list[str] = []
    """How the system, with these parameters, differs from the paper that it follows."""
    variables: dict[str, str] = {}
    """The hash of each inherited environment variable that can change the output."""
    manifest: dict[str, str] = {}
    """The hash of each key of the manifest that says what runs."""
    revision: str = ""
    """The hash of the dependencies that its commands used from outside its own files."""
    origin: str
    """The bundled name or the folder, for `bench translate`."""
    excluded: list[str]
    """The suite's files and any weights, which `code` leaves out if they are in the system's folder."""
    image: Image | None = None
    gpus: int = 0
    takes_seed: bool = True
    """False if no command has {seed}, or if its `seed_params` are off. All seeds are then one run."""
    weights: UsedWeights | None = None

    @property
    def version(self) -> list[object]:
        """The code that runs, its kind of device, any weights that no sweep varies, and any network."""
        weights = [self.weights.hash] if self.weights and not self.weights.swept else []
        known = [self.code, self.image and self.image.id, self.gpus, self.variables, self.revision]
        return [*known, *weights, *["network"] * self.network]

    @property
    def given_params(self) -> dict[str, JsonValue]:
        """What commands get. The weights' hash replaces their name, so that no result depends on the name."""
        return self.params | ({self.weights.param: self.weights.hash} if self.weights else {})

    @property
    def is_floor(self) -> bool:
        """True if this is `copy` run as a baseline, whose scores only repeat every table's floor."""
        return self.baseline and self.origin == "copy"
