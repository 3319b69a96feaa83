"""Which modules of a package under `depends` are part of a system."""

import pytest

from umtbench.runtimes.containers.files import find_container_files
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.files import find_files
from umtbench.system.loader import load_system

KIT = {
    "__init__.py": "",
    "__main__.py": "from . import decoder",
    "decoder.py": "def decode():\n    from .neural.search import beam",
    "embeddings.py": "",
    "neural/__init__.py": "",
    "neural/search.py": "from .. import embeddings",
    "neural/trainer.py": "",
    "weights.txt": "",
}
ALWAYS = {"__init__.py", "weights.txt"}
DECODER = {"decoder.py", "embeddings.py", "neural/__init__.py", "neural/search.py"}


@pytest.fixture
def counted(project, monkeypatch):
    """Return the package's files that are hashed, for a system with these files and this `train` command."""
    monkeypatch.setenv("PYTHONPATH", str(project.root / "packages"))
    for name, source in KIT.items():
        project.write(f"packages/kit/{name}", source)

    def find(files, train="{python} train.py"):
        for name, source in files.items():
            project.write(f"toy/{name}", source)
        project.manifest(depends="kit", train=train)
        return set(find_files(load_system("toy"), []).packages["kit"].files)

    return find


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import kit", set()),
        ("import os, kit.embeddings as e", {"embeddings.py"}),
        ("from kit import embeddings", {"embeddings.py"}),
        ("from kit.neural.trainer import train", {"neural/__init__.py", "neural/trainer.py"}),
        ("if False:\n    from kit.decoder import decode", DECODER),
        ("\ufefffrom kit import embeddings\r\nimport os\r\n", {"embeddings.py"}),
    ],
)
def test_imports_are_followed_through_the_package(counted, source, expected):
    assert counted({"lib/helper.py": source}) == ALWAYS | expected


def test_a_module_that_a_configuration_file_names_counts(counted):
    files = {"train.py": "import kit", "config.yaml": "_target_: kit.embeddings.Model"}
    assert counted(files) == ALWAYS | {"embeddings.py"}


def test_every_module_of_an_installed_package_counts(counted, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str((project.root / "packages").rename(project.root / "site-packages")))
    assert counted({"train.py": "import kit"}) == set(KIT)


def test_any_base_but_the_toolkit_is_built_whole(project):
    for name in ("Dockerfile", "__init__.py", "build_tables.py"):
        project.write(f"toy/kit/{name}", "")
    project.write("toy/Dockerfile", "")
    project.write("toy/train.py", "import kit")
    project.manifest(depends="kit", base="kit", pass_env=None)
    assert "build_tables.py" in find_container_files(load_system("toy"), [], RuntimeSettings()).base


def test_a_command_that_runs_the_package_imports_its_main_module(counted):
    assert counted({}, train="{python} -m kit train") == ALWAYS | DECODER | {"__main__.py"}


@pytest.mark.parametrize(
    "files",
    [
        {"other.py": "import importlib; importlib.import_module('kit.' + name)"},
        {"other.py": "subprocess.run([sys.executable, '-m', 'kit.decoder'])"},
        {"other.py": "def load(name): return importlib.import_module(name)"},
        {"Dockerfile": 'RUN ["python3", "-m", "kit"]'},
        {"other.py": "os.system('python -m kit')"},
        {"other.py": "from kit.neural import *"},
        {"other.py": "import kit; print 'old'"},
        {"run.sh": "python -c 'from kit import decoder'"},
    ],
)
def test_every_module_counts_if_the_source_does_not_show_the_imports(counted, files):
    assert counted({"train.py": "import kit"} | files) == set(KIT)


@pytest.mark.parametrize("train", ["sh train.sh", "{python} -c 'import kit.decoder'"])
def test_every_module_counts_for_a_command_that_is_no_python_script(counted, train):
    assert counted({"train.py": "import kit"}, train=train) == set(KIT)


def test_every_module_counts_if_no_import_of_the_package_is_found(counted):
    assert counted({}) == set(KIT)


@pytest.mark.parametrize(
    ("system", "used", "unused"),
    [
        ("artetxe", "unsupervised/vecmap.py", ["cooccurrence/", "stages/pbsmt.py", "signals.py"]),
        (
            "cooc",
            "cooccurrence/matching.py",
            ["neural/trainer.py", "neural/search.py", "unsupervised/vecmap.py", "cooccurrence/pretrained.py"],
        ),
        ("xlmr", "cooccurrence/pretrained.py", ["neural/trainer.py", "unsupervised/vecmap.py"]),
        ("pbsmt", "smt/mert.py", ["neural/trainer.py", "cooccurrence/", "unsupervised/"]),
        ("fairseq", "neural/subwords.py", ["neural/trainer.py", "cooccurrence/", "unsupervised/"]),
        ("transformer", "neural/trainer.py", ["cooccurrence/", "unsupervised/", "neural/unsupervised/"]),
        ("unmt", "neural/unsupervised/training.py", ["unsupervised/vecmap.py", "neural/hybrid.py"]),
    ],
)
def test_a_bundled_system_depends_only_on_its_part_of_the_toolkit(system, used, unused):
    local = find_files(load_system(system), []).packages["umtkit"].files
    in_image = find_container_files(load_system(system), [], RuntimeSettings()).base
    for files in (local, in_image):
        assert {used, "native/decoder.cpp"} <= files.keys()
        assert not [name for name in files if name.startswith(tuple(unused))]
