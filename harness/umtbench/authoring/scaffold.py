"""`bench init`: writes a small working system, with its Dockerfile and workflow."""

import json
import logging
import os
from pathlib import Path
from typing import Literal

from umtbench.authoring.origin import installed_from
from umtbench.common.errors import InputError
from umtbench.system.loader import bundled_systems

log = logging.getLogger(__name__)

ProgrammingLanguage = Literal["python", "shell"]

WORKFLOW = ".github/workflows/umtbench.yml"

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = {"python": "system.py", "shell": "system.sh"}


def init_system(to: Path | str, language: ProgrammingLanguage = "python") -> list[Path]:
    """Write a system into a new or existing folder, and return its files. Nothing is overwritten."""
    to, address, script = Path(to), installed_from(), _SCRIPTS[language]
    name = json.dumps(_name(to), ensure_ascii=False)
    # No template's name starts with a dot, because packaging leaves such files out and obeys a .gitignore.
    files = {
        to / "system.yaml": _template(f"{language}/system.yaml").replace("@NAME@", name),
        to / script: _template(f"{language}/{script}"),
        to / "Dockerfile": _template("Dockerfile"),
        to / WORKFLOW: _template("workflow.yml").replace("@ADDRESS@", address or ""),
    }
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise InputError(
            f"nothing was written, as it would overwrite {', '.join(taken)}; choose another folder with to="
        )
    if os.path.lexists(to / ".gitignore"):
        log.info("%s was there already; add /runs/ to it", to / ".gitignore")
    else:
        files[to / ".gitignore"] = _template("gitignore")
    try:
        (to / WORKFLOW).parent.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            with path.open("xb") as stream:
                stream.write(text.encode())
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}; choose another to=") from error

    if address is None:
        log.info(
            "the workflow needs umtbench's address: set UMTBENCH_SOURCE in %s to git+URL@COMMIT", WORKFLOW
        )
    real = to.resolve()
    top = next((folder for folder in (real, *real.parents) if (folder / ".git").exists()), real)
    if top != real:
        log.info(
            "GitHub reads workflows only at a repository's top: move %s into %s, and set its SYSTEM to %s",
            WORKFLOW,
            top,
            real.relative_to(top),
        )
    return list(files)


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _name(folder: Path) -> str:
    """Name the system after its folder. A bundled system's name is changed, so that it hides no baseline."""
    name = "".join(c if c.isprintable() else " " for c in folder.resolve().name).strip() or "system"
    return f"my-{name}" if name in bundled_systems() else name
