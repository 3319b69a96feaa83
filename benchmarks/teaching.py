"""Measure what mined examples and word translations do to a prompted model's scores.

python benchmarks/teaching.py OUT [--model NAME] [--suite NAME] [--variants examples words] [KEY=VALUE ...]

Each variant is compared with the untaught model on the suite's unsupervised cells, by `bench compare`.
"""

import argparse
import subprocess
import sys

VARIANTS = {
    "untaught": [],
    "examples": ["system.examples=2"],
    "words": ["system.words=6"],
    "taught": ["preset=taught"],
}


def bench(*words: str) -> None:
    subprocess.run([sys.executable, "-m", "umtbench", *words], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out")
    parser.add_argument("keys", nargs="*", help="more keys for `bench run`")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--suite", default="smoke")
    parser.add_argument("--variants", nargs="+", choices=list(VARIANTS)[1:], default=["examples", "words"])
    options = parser.parse_intermixed_args()
    out = f"out={options.out}"
    run = ["run", f"suite={options.suite}", "system=huggingface", f"system.model={options.model}", out]
    for name in ("untaught", *options.variants):
        bench(*run, "baselines=false", "seeds=1", f"label={name}", *VARIANTS[name], *options.keys)
    for name in options.variants:
        bench("compare", f"a={name}", "b=untaught", "metric=chrf", out, f"to={options.out}/compare-{name}")


if __name__ == "__main__":
    main()
