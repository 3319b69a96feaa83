"""`metrics=` in `bench score`, and the contract of a metric's command."""

import json
import os
import sys

import pytest
import sacrebleu

from umtbench.api import InputError, open_metrics, score

FILES = ["hyp=out.en", "ref=ref.en", "src=in.fr"]


@pytest.fixture(autouse=True)
def files(project):
    project.metric()
    project.write("in.fr", ["un", "deux", "trois"])
    project.write("ref.en", ["a b c", "d e f", "g h i."])
    project.write("out.en", ["a b c", "d x y", "z h i."])


def scores(project, *words):
    finished = project.bench("score", "format=json", *words)
    assert finished.status == 0, finished.err
    return json.loads(finished.out)[0]


def refusal(project, *words):
    finished = project.bench("score", *FILES, "metrics=./misses", *words)
    assert (finished.status, finished.out) == (2, "")
    return finished.err


def writing(project, text):
    code = f"import sys; open(sys.argv[2], 'wb').write({text!r})"
    project.metric(score=["{python}", "-S", "-c", code, "{hyp}", "{output}"])


def test_the_score_is_the_mean_and_chrf_plus_plus_is_sacrebleus(project):
    found = scores(project, *FILES, "metrics=chrF++,./misses,ter")
    output, reference = ((project.root / name).read_text().splitlines() for name in ("out.en", "ref.en"))
    peer = sacrebleu.CHRF(word_order=2)
    expected = {
        "chrf++": peer.corpus_score(output, [reference]).score,
        "misses": 1,
        "ter": pytest.approx(100 / 3),
    }
    assert found["metrics"] == expected
    assert found["metric_signatures"]["chrf++"] == peer.get_signature().format()
    assert project.calls("score") == [
        {"command": "score", "source": ["un", "deux", "trois"], "output": output}
    ]


def test_several_references_are_averaged_without_the_blank_ones(project):
    project.write("ref.en", ["a b c", "d e f", ""])
    project.write("other.en", ["x y z", "", ""])
    found = scores(project, "hyp=out.en", "ref=ref.en,other.en", "src=in.fr", "metrics=misses/metric.yaml")
    assert found["metrics"] == {"misses": ((0 + 3) / 2 + 2) / 2}
    assert found["metric_signatures"]["misses"].startswith("nrefs:2|")
    assert project.calls("score")[0]["source"] == ["un", "deux"]


def test_the_signature_follows_the_code_and_not_the_description_or_the_folder(project):
    def signature(folder="misses"):
        return scores(project, *FILES, f"metrics=./{folder}")["metric_signatures"]["misses"]

    first = signature()
    project.metric("moved", description="Other words.")
    assert signature("moved") == first
    project.write("misses/helper.py", "")
    assert signature() != first


def test_a_command_may_add_to_its_signature_and_need_no_reference(project):
    code = "import sys; print(1, 2, 6, sep='\\n', file=open(sys.argv[2], 'w'));"
    code += "open(sys.argv[3], 'w').write('v:2')"
    project.metric(
        score=["{python}", "-S", "-c", code, "{hyp}", "{output}", "{signature}"], python=sys.executable
    )
    found = scores(project, "hyp=out.en", "ref=ref.en", "metrics=./misses")
    signature = found["metric_signatures"]["misses"]
    assert (
        found["metrics"] == {"misses": 3} and signature.startswith("nrefs:0|") and signature.endswith("|v:2")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"1\n2\n", "it wrote 2 lines for 3 lines of input"),
        (b"1\nnan\n3\n", "line 2 of its {output} is 'nan'"),
        (b"1\n2\n0,5\n", "line 3 of its {output} is '0,5'"),
        (b"\n2\n-inf\n", "line 1 of its {output} is ''"),
    ],
)
def test_output_that_is_not_a_number_for_each_line_is_refused(project, text, cause):
    writing(project, text)
    assert f"the metric misses failed: {cause}" in refusal(project)


def test_numbers_as_windows_writes_them_are_read(project):
    writing(project, b"\xef\xbb\xbf1\r\n 2e0 \r\n-0.6")
    assert scores(project, *FILES, "metrics=./misses")["metrics"] == {"misses": pytest.approx(0.8)}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (
            {"score": "{python} -S -c 'raise SystemExit(\"no model\")' {hyp} {output}"},
            "status 1\n    | no model",
        ),
        (
            {"score": "{python} gone.py {hyp} {output}"},
            "metric.yaml: score: the script 'gone.py' was not found",
        ),
        ({"score": "{python} score.py {hyp} {refs} {output}"}, "did you mean 'ref'?"),
        ({"score": "{python} score.py {hyp} {ref}"}, "write a number for each line to {output}"),
        ({"score": "{python} score.py {hyp} {output} {trg_lang}"}, "so it needs language="),
        ({"name": "BLEU"}, "BLEU is a built-in metric"),
        ({"higher_is_beter": False}, "did you mean 'higher_is_better'?"),
        ({"requirements": "none.txt"}, "none.txt"),
        ({"requirements": "a.txt", "python": "python3"}, "leave out `python` and `image`"),
    ],
)
def test_a_metric_that_cannot_run_says_why(project, keys, cause):
    project.metric(**keys)
    assert cause in refusal(project)


def test_a_missing_source_an_unknown_name_and_a_shared_name_are_refused(project):
    project.metric("twin")
    for words, cause in {
        "metrics=./misses": "reads {src}, so it needs src=",
        "metrics=chrf+": "did you mean 'chrf++'?",
        "metrics=./misses,./twin": "two metrics are named 'misses'",
    }.items():
        finished = project.bench("score", *FILES[:2], words)
        assert finished.status == 2 and cause in finished.err


def test_python_scores_with_the_same_metrics(project):
    with open_metrics(["./misses", "chrf++"]) as metrics:
        found = score(["a x"], [["a b"]], metrics=metrics, source=["s"])
    assert found.metrics == {"misses": 1, **score(["a x"], [["a b"]], metrics=["chrf++"]).metrics}
    with pytest.raises(InputError, match="open_metrics"):
        score(["a"], [["a"]], metrics=["./misses"])


@pytest.mark.containers
def test_a_metric_with_an_image_runs_in_it(project, engine):
    image = os.environ.get("BENCH_BASE_IMAGE", "debian:bookworm-slim")
    project.write("boxed/count.sh", 'test -e /.dockerenv && awk "{print NF}" "$1" >"$2"\n')
    project.write(
        "boxed/metric.yaml",
        json.dumps({"name": "boxed", "image": image, "score": "sh count.sh {hyp} {output}"}),
    )
    assert scores(project, *FILES, "metrics=./boxed")["metrics"] == {"boxed": 3}
