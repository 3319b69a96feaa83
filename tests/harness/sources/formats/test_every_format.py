"""The same pairs in every format give the same lines, however they are packed or damaged."""

import contextlib
import csv
import io
import json
import random
import tarfile
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

import duckdb
import polib
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from xopen import xopen

from umtbench.common.errors import InputError

PAIRS = [
    ("Il dit : « oui », à 5 < 6 & 7.", 'He said "yes", at 5 < 6 & 7.'),
    ("a\u2028b &amp; c\\n", "'d' <b>e</b> ?x=1&copy=2"),
    ("ශ්‍රී 猫。", "The last, and longest, line."),
]


def table(pairs, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([("French", "English"), *pairs])
    return text.getvalue()


def json_lines(pairs):
    return "".join(json.dumps({"id": "x", "translation": {"fr": fr, "en": en}}) + "\n" for fr, en in pairs)


def parquet(pairs):
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        database.execute("CREATE TABLE t (translation STRUCT(fr VARCHAR, en VARCHAR))")
        database.executemany("INSERT INTO t VALUES (?)", [[{"fr": fr, "en": en}] for fr, en in pairs])
        database.execute(f"COPY t TO '{folder}/t.parquet'")
        return Path(folder, "t.parquet").read_bytes()


def units(template, pairs):
    return "".join(template.format(n=n, fr=escape(fr), en=escape(en)) for n, (fr, en) in enumerate(pairs))


def tmx(pairs):
    unit = '<tu><tuv xml:lang="fr"><seg>{fr}</seg></tuv><tuv xml:lang="en"><seg>{en}</seg></tuv></tu>\n'
    return f"<tmx><header/><body>{units(unit, pairs)}</body></tmx>"


def xliff_1(pairs):
    body = units('<trans-unit id="{n}"><source>{fr}</source><target>{en}</target></trans-unit>\n', pairs)
    file = f'<file source-language="fr" target-language="en"><body>{body}</body></file>'
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}</xliff>'


def xliff_2(pairs):
    body = units('<unit id="{n}"><segment><source>{en}</source><target>{fr}</target></segment></unit>', pairs)
    root = 'xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en-US" trgLang="fr-FR"'
    return f"<{root}><file>{body}</file></xliff>"


def po(pairs):
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Language": "fr_FR"}
    entries = (f'\nmsgid "{polib.escape(en)}"\nmsgstr "{polib.escape(fr)}"\n' for fr, en in pairs)
    return str(catalogue) + "".join(entries)


def wmt_xml(pairs):
    source, reference = (units(f'<seg id="{{n}}">{{{code}}}</seg>\n', pairs) for code in ("fr", "en"))
    document = (
        f'<doc id="a"><src lang="fr"><p>{source}</p></src><ref lang="en"><p>{reference}</p></ref></doc>'
    )
    return f"<dataset>{document}</dataset>"


def sgml(pairs):
    source, reference = (units(f'<seg id="{{n}}">{{{code}}}</seg>\n', pairs) for code in ("fr", "en"))
    return (
        f'<mteval><srcset srclang="fr"><doc docid="a">{source}</doc></srcset>\n'
        f'<refset trglang="en"><doc docid="a">{reference}</doc></refset></mteval>'
    )


WRITERS = {
    "a.csv": table,
    "a.tsv": lambda pairs: "".join(f"{fr}\t{en}\n" for fr, en in [("fr", "en"), *pairs]),
    "a.jsonl": json_lines,
    "a.parquet": parquet,
    "a.tmx": tmx,
    "a.xlf": xliff_1,
    "a.xliff": xliff_2,
    "a.po": po,
    "a.xml": wmt_xml,
    "a.sgm": sgml,
}
FORMATS = {"a.xlf": "xliff", "a.sgm": "sgml"}


def content(name, pairs=PAIRS):
    written = WRITERS[name](pairs)
    return written if isinstance(written, bytes) else written.encode()


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_plain_lines_in_any_packing(files, name):
    data = content(name)
    assert files.rows(files.write(name, data)) == PAIRS
    assert files.rows(name, pair=("en", "fra_Latn")) == [pair[::-1] for pair in PAIRS]
    with xopen(f"{name}.zst", "wb", threads=0) as stream:
        stream.write(data)
    assert files.rows(f"{name}.zst") == PAIRS
    with xopen("all.tar.zst", "wb", threads=0) as stream, tarfile.open(fileobj=stream, mode="w|") as tar:
        tar.add(name)
    assert files.rows("all.tar.zst") == PAIRS
    assert files.rows({"file": files.write("data", data), "format": FORMATS.get(name, name[2:])}) == PAIRS


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_refused_as_plain_text(files, name):
    files.write("a.txt", content(name))
    key = "column: N" if name in ("a.csv", "a.tsv") else f"format: {FORMATS.get(name, name[2:])}"
    with pytest.raises(InputError, match=f"a.txt looks like .*{key}.*`format: text`"):
        files.lines("a.txt", "en")


@pytest.mark.parametrize("name", [*WRITERS, "a.txt", "a.txt.gz", "a.zip"])
def test_a_git_lfs_pointer_is_named(files, name):
    files.write(name, f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    with pytest.raises(InputError, match="is a Git LFS pointer"):
        files.lines(name, "en")


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a.csv", "a.tsv")])
def test_a_file_that_is_cut_off_is_refused(files, name):
    with pytest.raises(InputError, match=name):
        files.rows(files.write(name, content(name)[:-12]))


def test_a_damaged_zstandard_file_is_refused(files):
    with pytest.raises(InputError, match=r"cannot read a\.txt\.zst"):
        files.lines(files.write("a.txt.zst", b"\x28\xb5\x2f\xfd" + b"\xff" * 40))


TEXT = st.text(st.sampled_from([*"ab <>&\"',;\\{}#%é猫", "\u2028", "\u00a0"]), max_size=12).map(
    "A{}z.".format
)


@settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_any_text_survives_every_format(files, pairs):
    for name in WRITERS.keys() - {"a.parquet"}:
        assert files.rows(files.write(name, content(name, pairs))) == pairs, name


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.parquet"])
def test_damage_gives_lines_or_a_message(files, name):
    rng, data = random.Random(name), content(name)
    for _ in range(60):
        start = rng.randrange(len(data))
        inserted = rng.choice(
            [b"", b"<", b'"', b"\xff", b"\n", b"&", b"\0", data[rng.randrange(start + 1) :][:20]]
        )
        files.write(name, data[:start] + inserted + data[start + rng.randrange(8) :])
        with contextlib.suppress(InputError):
            rows = files.rows({"file": name, "drop_bad_lines": rng.random() < 0.5})
            assert not {"\n", "\0"} & set("".join(map("".join, rows)))
