import hashlib
import io
import re
import shutil
import tarfile

import pytest

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.suite.bundled_tests import bundled_tests
from umtbench.suite.loader import load_suite

GERMAN = ['"Das Boot" ist rot.', "Die See ist ruhig.", "Wir rudern heim."]
ENGLISH = ['"The boat" is red.', "The sea is calm.", "We row home."]


@pytest.fixture
def load(project):
    """A function that gives a bundled test as a suite with a cell in this pair would have it."""

    def load_test(name, pair=("de", "en"), **keys):
        corpus = {"files": dict(zip(pair, ["train.fr", "train.en"], strict=True))}
        project.suite({"pair": pair}, corpus=corpus, tests={"news": {"use": name, **keys}})
        return load_suite("suite.yaml").suite.tests["news"]

    return load_test


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """A function that puts a made-up file in BENCH_MIRROR, and its hash in place of the published one."""
    suites, mirror = shutil.copytree(locations.SUITES, tmp_path / "bundled"), tmp_path / "mirror"
    mirror.mkdir()
    monkeypatch.setattr(locations, "SUITES", suites)
    monkeypatch.setenv("BENCH_MIRROR", str(mirror))

    def replace(file, content):
        (mirror / file.remote.name).write_bytes(content)
        for path in (suites / "test-sets").iterdir():
            text = path.read_text("utf-8")
            path.write_text(text.replace(file.sha256, hashlib.sha256(content).hexdigest()), "utf-8")

    return replace


def encoded(lines, end="\n"):
    return "".join(line + end for line in lines).encode()


def exported(project):
    """The German, the English and the documents of the test, as a run would use them."""
    finished = project.bench("data", "export", "suite=suite.yaml", "to=splits")
    assert finished.status == 0, finished.err
    folder = project.root / "splits/de-en/disjoint/parl"
    return [(folder / f"test.news.{end}").read_bytes() for end in ("de", "en", "documents")]


@pytest.mark.parametrize("split", ["dev", "devtest"])
def test_flores_is_read_from_its_archive_with_a_document_for_each_article(project, load, publish, split):
    members = {}
    for name in ("dev", "devtest"):
        members[f"{name}/deu_Latn.{name}"] = GERMAN if name == split else GERMAN[:1]
        members[f"{name}/eng_Latn.{name}"] = ENGLISH if name == split else ENGLISH[:1]
        rows = [f'https://example.org/{name}/{page}\twikinews\t"sport\tno\tyes' for page in "aab"]
        members[f"metadata_{name}.tsv"] = ["URL\tdomain\ttopic\thas_image\thas_hyperlink", *rows]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, lines in members.items():
            member = tarfile.TarInfo(f"./flores200_dataset/{name}")
            member.size = len(encoded(lines))
            archive.addfile(member, io.BytesIO(encoded(lines)))
    publish(load(f"flores200/{split}").documents, buffer.getvalue())
    documents = [f"https://example.org/{split}/{page}" for page in "aab"]
    assert exported(project) == [encoded(GERMAN), encoded(ENGLISH), encoded(documents)]


def test_ntrex_is_read_with_its_documents(project, load, publish):
    test = load("ntrex")
    publish(test.files["de"][0], encoded(GERMAN, "\r\n"))
    publish(test.files["en"][0], encoded(ENGLISH, "\r\n"))
    publish(test.documents, encoded(["bbc.1", "bbc.1", "cnn.2"]))
    assert exported(project) == [encoded(GERMAN), encoded(ENGLISH), encoded(["bbc.1", "bbc.1", "cnn.2"])]


@pytest.mark.parametrize(
    ("name", "pair", "files"),
    [
        ("flores200/devtest", ("zh-Hant", "deu"), ["devtest/zho_Hant.devtest", "devtest/deu_Latn.devtest"]),
        ("flores200/dev", ("tw", "pt-BR"), ["dev/twi_Latn.dev", "dev/por_Latn.dev"]),
        ("ntrex", ("zh", "eng_Latn"), ["newstest2019-ref.zho-CN.txt", "newstest2019-src.eng.txt"]),
        ("ntrex", ("pt_BR", "es"), ["newstest2019-ref.por-BR.txt", "newstest2019-ref.spa.txt"]),
    ],
)
def test_a_suites_codes_become_the_sets_own(load, name, pair, files):
    test = load(name, pair)
    assert [file.member or file.remote.name for code in pair for file in test.files[code]] == files


def test_a_dry_run_names_the_download(project, load, monkeypatch):
    monkeypatch.delenv("BENCH_MIRROR", raising=False)
    load("flores200/devtest")
    assert project.run("dry_run=true").out.count("flores200_dataset.tar.gz") == 1


def test_other_keys_override_those_of_the_set(load):
    test = load("ntrex", credit="Ours", documents=None)
    assert (test.credit, test.documents) == ("Ours", None)


@pytest.mark.parametrize(
    ("name", "code", "keys", "cause"),
    [
        ("flores200", "de", {}, "tests.news.use: unknown bundled test 'flores200'; choose from flores200/"),
        ("ntrex", "de", {"sacrebleu": "wmt14"}, "give either `use` or `sacrebleu`"),
        ("ntrex", "gsw", {}, "ntrex has several languages that fit 'gsw'; write gsw-BE or gsw-ZH"),
        ("ntrex", "ast", {}, "tests.news: ntrex has no 'ast' text; its languages are afr, amh,"),
        ("flores200/dev", "sr-Latn", {}, "(script Latn); it has this language as srp_Cyrl"),
    ],
)
def test_a_wrong_name_or_language_is_explained(load, name, code, keys, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load(name, (code, "en"), **keys)


def test_a_set_that_no_cell_uses_is_accepted(project):
    project.suite(tests={"spare": {"use": "ntrex"}})
    assert "spare" in load_suite("suite.yaml").suite.tests


def test_each_of_a_sets_own_codes_has_a_file_of_its_own():
    for name, test in bundled_tests().items():
        files = test.files(test.table(), name)
        assert len({(keys["url"], keys.get("member")) for keys in files.values()}) == len(test.table())
