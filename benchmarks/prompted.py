"""Two small pretrained models on the smoke suite, and what mined examples and word translations do to one."""

from typing import Any

from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import finals, run
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
from umtbench.api import CompareSettings, compare_outputs, load_results

TRANSLATOR, TAUGHT_MODEL = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
# By label: the title, the model, and the other keys of the run.
VARIANTS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "flan": ("untaught", TRANSLATOR, {}),
    "untaught": ("untaught", TAUGHT_MODEL, {}),
    "examples": ("2 examples", TAUGHT_MODEL, {"params": {"examples": 2}}),
    "words": ("6 words", TAUGHT_MODEL, {"params": {"words": 6}}),
    "taught": ("`preset=taught`", TAUGHT_MODEL, {"preset": "taught"}),
}


def measure(space: Workspace) -> Blocks:
    out, lines = space.work / "huggingface", []
    for label, (title, model, keys) in VARIANTS.items():
        params = {"model": model, **keys.get("params", {})}
        rows = finals(run(space, "smoke", "huggingface", out, label=label, **keys | {"params": params}))
        if not keys:
            lines.append([model, title, "both", f"{rows[0].bleu:.2f}", f"{rows[0].chrf:.2f}", ""])
            continue
        tests = compare_outputs(CompareSettings(a=label, b="untaught", metric="chrf", out=out)).tests
        margins = {test.cell: test.margin for test in tests if test.metric == "chrf"}
        untaught = {row.cell: row.chrf or 0 for row in finals(load_results(out), label="untaught")}
        for row in rows:
            gain = f"{(row.chrf or 0) - untaught[row.cell]:+.2f} ± {margins[row.cell]:.2f}"
            lines.append([model, title, f"`{row.condition}`", f"{row.bleu:.2f}", f"{row.chrf:.2f}", gain])
    yield "huggingface", table(["Model", "Prompt", "Cell", "BLEU", "chrF", "chrF minus untaught"], lines)
