"""Files as users have them. Each gives the clean file's lines, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import shutil
from xml.sax.saxutils import escape

import pytest

from umtbench.common.errors import InputError
from umtbench.sources.alignment import read_aligned
from umtbench.suite.loader import load_suite

PAIRS = [
    ("Il dit : « oui », à 5 < 6.", 'He said "yes", at 5 < 6.'),
    ("", "lost"),
    ("a\u2028b & c", "'d' \\t"),
]
FRENCH, ENGLISH = ("".join(f"{pair[side]}\n" for pair in PAIRS).encode() for side in (0, 1))
TSV = "".join(f"{fr}\t{en}\n" for fr, en in PAIRS)


@pytest.fixture
def read(project):
    def read(fr, en=None):
        if en is None:
            fr, en = fr | {"column": 1}, fr | {"column": 2}
        project.suite(corpus={"files": {"fr": fr, "en": en}})
        return list(read_aligned(load_suite("suite.yaml").suite.corpora["parl"].sides(["fr", "en"])).rows)

    return read


def spreadsheet(**dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(PAIRS)
    return text.getvalue()


def tmx(units, encoding="utf-8"):
    variants = (
        "".join(f'<tuv xml:lang="{k}"><seg>{v}</seg></tuv>' for k, v in unit.items()) for unit in units
    )
    body = "".join(f"<tu>{unit}</tu>\n" for unit in variants)
    head = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    return f'{head}<tmx version="1.4"><header/><body>{body}</body></tmx>'.encode(encoding)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar", "bztar"])
def test_members_of_archives(project, read, kind):
    project.write("content/inner/corpus.fr.bz2", bz2.compress(FRENCH))
    project.write("content/corpus.en", b"\xef\xbb\xbf" + ENGLISH.replace(b"\n", b"\r\n"))
    project.write("content/both.tsv.xz", lzma.compress(TSV.encode()))
    project.write("content/memory.tmx", tmx([{"fr": "un", "en": "one"}]))
    path = shutil.make_archive("corpus", kind, "content")
    assert read({"file": path, "member": "corpus.fr.bz2"}, {"file": path, "member": "./corpus.en"}) == PAIRS
    assert read({"file": path, "member": "both.tsv.xz"}) == PAIRS
    assert read(*[{"file": path, "member": "memory.tmx"}] * 2) == [("un", "one")]
    with pytest.raises(InputError, match=r"has no missing\.fr; it holds .*corpus\.en"):
        read({"file": path, "member": "missing.fr"}, "train.en")
    with pytest.raises(InputError, match="name one of them as `member`"):
        read(path, "train.en")
    project.write(path, (project.root / path).read_bytes()[:200])
    with pytest.raises(InputError, match=r"not a whole zip or tar archive|cannot read"):
        read({"file": path, "member": "both.tsv.xz"})


def test_an_archive_of_one_file_needs_no_member(project, read):
    project.write("content/corpus.fr", FRENCH)
    project.write("content/__MACOSX/._corpus.fr", b"\0")
    project.write("corpus.en", ENGLISH)
    assert read(shutil.make_archive("corpus", "zip", "content"), "corpus.en") == PAIRS


def test_a_list_of_files_is_read_as_one_text(project, read):
    project.write("a.fr.gz", gzip.compress(FRENCH.rstrip(b"\n")))
    project.write("b.fr", FRENCH)
    project.write("corpus.en", ENGLISH * 2)
    assert read(["a.fr.gz", "b.fr"], "corpus.en") == PAIRS * 2


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("pairs.tsv", TSV, {}),
        ("pairs.txt", "\ufeff" + TSV.replace("\n", "\r\n").rstrip(), {}),
        ("pairs.tsv.gz", gzip.compress(TSV.encode(), mtime=0), {}),
        ("pairs.tsv", spreadsheet(dialect="excel-tab"), {"quoted": True}),
        ("pairs.tsv", spreadsheet(dialect="excel-tab", quoting=csv.QUOTE_ALL), {"quoted": True}),
        ("pairs.csv", spreadsheet(), {}),
        ("pairs.csv", spreadsheet(delimiter=";"), {"separator": ";"}),
        ("pairs.csv", spreadsheet().replace(",lost", ", lost"), {}),
    ],
)
def test_tables(project, read, name, content, keys):
    project.write(name, content)
    assert read({"file": name, **keys}) == PAIRS


def test_columns_by_heading_and_quotation_marks_that_belong_to_the_text(project, read):
    project.write("pairs.tsv", ["id\tEN\tfr", '1\t"Yes," "no."\t"Oui"', " "])
    assert read(*({"file": "pairs.tsv", "column": code} for code in ("fr", "en"))) == [
        ('"Oui"', '"Yes," "no."'),
        ("", ""),
    ]
    project.write("pairs.tsv", ['"Oui"\t"Yes"'])
    assert read({"file": "pairs.tsv", "quoted": False}) == [('"Oui"', '"Yes"')]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (spreadsheet(dialect="excel-tab"), "line 1: its quotation marks may be a spreadsheet's"),
        ('"un"\t"one"\n', "line 1: its quotation marks may be a spreadsheet's"),
        ("FR\tMy draft\n" + TSV, "looks like a row of headings; write `column: FR`"),
        ("English\tFrench\n" + TSV, "column 1 is headed English, but is read as 'fr'"),
        (TSV + "a\tb\tc\n", "line 4: 3 columns, where the first row has 2"),
        (TSV.replace("\t", ";"), 'has ";" in every row; set `separator: ";"`'),
        (TSV.replace("\t", " "), "there is no column 2, only 1"),
        (TSV.replace("\n", "\r"), r"end them with \\n"),
        (TSV.encode("utf-16"), "not UTF-8"),
        ("", "holds no text"),
    ],
)
def test_an_ambiguous_or_broken_table_is_refused(project, read, content, cause):
    project.write("pairs.tsv", content)
    with pytest.raises(InputError, match=cause):
        read({"file": "pairs.tsv"})


def test_a_table_needs_its_columns(project, read):
    project.write("pairs.tsv", TSV)
    with pytest.raises(InputError, match="give each language its own `column`"):
        read(*[{"file": "pairs.tsv", "column": 1}] * 2)
    with pytest.raises(InputError, match="is a table; give its 'fr' column"):
        read("pairs.tsv", "train.en")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tmx(project, read, encoding):
    units = [{"de": "x", "EN-us": escape(en)} | ({"fr_FR": escape(fr)} if fr else {}) for fr, en in PAIRS]
    marked = '\n  <bpt i="1">&lt;b&gt;</bpt>Un<ept i="1">&lt;/b&gt;</ept> <hi>mot</hi><ph/>\n  seul. '
    project.write("memory.tmx.gz", gzip.compress(tmx([*units, {"fr": marked, "en": "One."}], encoding)))
    assert read("memory.tmx.gz", "memory.tmx.gz") == [*PAIRS, ("Un mot seul.", "One.")]


def test_an_ambiguous_or_broken_tmx_is_refused(project, read):
    project.write("memory.tmx", tmx([{"fr-FR": "un", "fr-CA": "une", "en": "one"}]))
    with pytest.raises(InputError, match="has fr-ca and fr-fr; choose one as `language`"):
        read("memory.tmx", "memory.tmx")
    assert read({"file": "memory.tmx", "language": "fr-CA"}, "memory.tmx") == [("une", "one")]
    project.write("memory.tmx", tmx([{"de": "eins", "en": "one"}]))
    with pytest.raises(InputError, match="has no 'fr' text: it has de, en"):
        read("memory.tmx", "memory.tmx")
    project.write("memory.tmx", tmx([{"fr": "un & deux", "en": "one"}]))
    with pytest.raises(InputError, match=r"not valid TMX: .*line 1"):
        read("memory.tmx", "memory.tmx")


def test_a_tmx_cannot_include_another_file(project, read):
    entity = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{(project.root / "test.en").as_uri()}">]>'.encode()
    project.write(
        "memory.tmx", tmx([{"fr": "un", "en": "&x;"}]).replace(b'<!DOCTYPE tmx SYSTEM "tmx14.dtd">', entity)
    )
    with pytest.raises(InputError, match="not valid TMX"):
        read("memory.tmx", "memory.tmx")


def test_bad_lines_of_crawled_text_can_be_dropped_without_moving_the_rest(project, read):
    project.write("web.fr", b"un\n\xff\na\0b\n" + b"x" * 3_000_000 + b"\ncinq\n")
    project.write("web.en", list("12345"))
    lines = [fr for fr, _ in read({"file": "web.fr", "drop_bad_lines": True}, "web.en")]
    assert lines == ["un", "", "", "", "cinq"]


def test_a_table_gives_the_same_jobs_as_plain_files(project):
    project.write("words.tsv", ["frba\tenba", "frca\tenca"])
    project.suite({"dictionary": "words.tsv"})
    project.run("seeds=1")
    for name, pairs in (("train", project.train), ("test", project.test)):
        project.write(f"content/{name}.tsv", ["\t".join(pair) for pair in pairs])
    project.write("content/words.txt", ["frba enba", "frca  enca"])
    path = shutil.make_archive("all", "zip", "content")

    def files(name):
        return {
            "files": {
                code: {"file": path, "member": f"{name}.tsv", "column": n}
                for n, code in ((1, "fr"), (2, "en"))
            }
        }

    project.suite(
        {"dictionary": {"file": path, "member": "words.txt"}},
        corpus=files("train"),
        tests={"news": files("test")},
    )
    assert "1 finished already" in project.run("seeds=1").err
