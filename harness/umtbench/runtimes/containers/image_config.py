"""The part of an image's configuration that the harness reads. Docker and OCI use the same names."""

from pydantic import BaseModel, Field

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class ImageConfig(BaseModel):
    working_dir: str | None = Field(None, alias="WorkingDir")
    env: list[str] | None = Field(None, alias="Env")
    volumes: dict[str, object] | None = Field(None, alias="Volumes")

    @property
    def workdir(self) -> str:
        return self.working_dir or "/"

    @property
    def variables(self) -> dict[str, str]:
        return {"PATH": _DEFAULT_PATH} | dict(entry.partition("=")[::2] for entry in self.env or ())

    @property
    def search_path(self) -> str:
        return self.variables["PATH"]
