import pytest

from umtbench.common.errors import InputError
from umtbench.scoring import score_files

ONE, TWO, THREE = "The cat sees a red boat.", "A sailor seeks the door.", "Nobody saw the old miller."


def segments(*lines):
    return "<p>" + "".join(f'<seg id="{n}">{line}</seg>\n' for n, line in enumerate(lines, 1)) + "</p>"


def sgml(kind, *documents):
    body = "".join(
        f'<DOC sysid="{who}" docid={name}>\n{segments(*lines)}</DOC>\n' for who, name, lines in documents
    )
    return f'<{kind} setid="t" srclang="any">\n{body}</{kind}>\n'


XML = f"""<dataset><collection>
<doc id="a"><src lang="fr">{segments("un", "deux")}</src>
  <ref lang="en" translator="A">{segments(ONE, TWO)}</ref>
  <ref lang="en" translator="B">{segments("b1", "b2")}</ref>
  <hyp lang="en" system="good">{segments(ONE, TWO)}</hyp>
  <hyp lang="en" system="bad">{segments("x", "y")}</hyp></doc>
<doc id="s" testsuite="idioms"><src lang="fr">{segments("suite")}</src>
  <hyp lang="en" system="good">{segments("It has no reference.")}</hyp></doc>
<doc id="b"><src lang="fr">{segments("trois")}</src><ref lang="en" translator="A">{segments(THREE)}</ref>
  <hyp lang="en" system="good">{segments(THREE)}</hyp></doc>
</collection></dataset>"""


def test_sgml_is_aligned_by_id_with_its_documents_and_references(files):
    files.write(
        "src.sgm", sgml("srcset", ("ref", "a", ["un", "deux"]), ("ref", "b", ["R&D <b> &amp; &#233;"]))
    )
    documents = [("1", "b", ["three"]), ("1", "a", ["one", "two"]), ("2", "a", ["1", "2"])]
    files.write("ref.sgm", sgml("refset", *documents))
    expected = [("a", ("un", "one", "1")), ("a", ("deux", "two", "2")), ("b", ("R&D <b> & é", "three", ""))]
    assert files.test("src.sgm", "ref.sgm") == expected
    assert files.rows("src.sgm", {"file": "ref.sgm", "column": "2"})[0] == ("un", "1")


def test_iwslts_sgml_is_read_under_the_name_xml(files):
    inner = sgml("srcset", ("", "1", ["AT&T"])).replace("<p>", "<title>A talk</title><p>")
    assert files.lines(files.write("a.xml", f'<?xml version="1.0"?>\n<mteval>\n{inner}</mteval>'), "fr") == [
        "AT&T"
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (sgml("refset", ("r", "a", ["one", "two"])).replace("</seg>", "", 1), "do not pair up"),
        (sgml("refset", ("r", "other", ["one"])), "no segment in common"),
        (sgml("refset", ("r", "a", ["eins"])).replace("srclang", 'trglang="de" srclang'), "has no 'en' text"),
        ("one\n", "has no <seg> elements"),
    ],
)
def test_wrong_sgml_is_refused(files, content, cause):
    with pytest.raises(InputError, match=cause):
        files.rows(files.write("src.sgm", sgml("srcset", ("", "a", ["un"]))), files.write("ref.sgm", content))


def test_xml_gives_its_documents_and_every_reference(files):
    rows = [("un", ONE, "b1"), ("deux", TWO, "b2"), ("suite", "", ""), ("trois", THREE, "")]
    assert files.test(files.write("a.xml", XML)) == list(zip("aasb", rows, strict=True))


@pytest.mark.parametrize("normalize", [True, False])
def test_an_output_may_have_all_segments_or_those_with_a_reference(files, normalize):
    files.write("all", f"{ONE}\n{TWO}\nIt has no reference.\n{THREE}\n")
    files.write("scored", f"{ONE}\n{TWO}\n{THREE}\n")
    outputs = ["all", "scored", {"file": files.write("a.xml", XML), "column": "good"}]
    scores = score_files(outputs, [{"file": "a.xml", "column": "A"}], normalize=normalize)
    assert [each.bleu for each in scores] == pytest.approx([100] * 3)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("a.xml", "has several outputs; choose from good, bad"),
        ({"file": "a.xml", "column": "bad"}, "lacks 1 segment of a.xml"),
        ({"file": "a.xml", "column": "none"}, "has no 'none'"),
        ("test.xml", "has no system's output"),
        ("short", r"short has 1 line but a.xml \(3 of them with a reference\) has 4 lines"),
        ("other.xml", "the root <html>"),
    ],
)
def test_an_output_that_is_not_one_whole_translation_is_refused(files, output, cause):
    files.write("a.xml", XML)
    files.write("test.xml", XML.replace("hyp", "note"))
    files.write("short", ONE)
    files.write("other.xml", "<html/>")
    with pytest.raises(InputError, match=cause):
        score_files([output], ["a.xml"])


@pytest.mark.parametrize(
    "content",
    [
        sgml("refset", ("A", "a", ["one"]), ("B", "a", ["1"])).replace("setid", 'refid="r" setid'),
        sgml("refset", ("ref", "a", ["one"])) + sgml("refset", ("ref", "a", ["1"])),
    ],
)
def test_references_are_told_apart_however_they_are_named(files, content):
    assert files.rows(files.write("a.fr", "un\n"), files.write("a.sgm", content)) == [("un", "one", "1")]
