from pathlib import Path

import pytest

from umtbench.runtimes.docker.cleanup import OWNER


@pytest.fixture
def containers(engine, project):
    """Lists the containers that hold a folder of this test."""

    def listed():
        found = engine.api.containers(all=True, filters={"label": OWNER})
        return [c for c in found if any(Path(m["Source"]).is_relative_to(project.root) for m in c["Mounts"])]

    yield listed
    for container in listed():
        engine.api.remove_container(container, force=True)
