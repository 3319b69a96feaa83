"""`python -m umtkit.gpu_check`: print a line of JSON for each finding. The exit status is 1 after a fault."""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import asdict

from umtkit.cards.diagnosis import require_cards
from umtkit.cards.facts import CardError
from umtkit.errors import ToolkitError
from umtkit.gpu_check.findings import Finding
from umtkit.preflight import require


def _findings(device: str, threads: int, seconds: float) -> Iterator[Finding]:
    card = _check_card(device)
    yield card
    if card.status == "ok":
        from umtkit.gpu_check.run import run_checks  # It imports torch, which may be missing.

        yield from run_checks(device, threads, seconds)


def _check_card(device: str) -> Finding:
    try:
        require("the check", "torch", "sentencepiece")
        if device == "cpu":
            return Finding("card", "ok", "the CPU stands in for a card")
        facts = require_cards(1)
    except CardError as error:
        return Finding("card", "fault", error.cause, error.remedy)
    except ToolkitError as error:
        cause, _, remedy = str(error).partition("; ")
        return Finding("card", "fault", cause, remedy)
    driver = facts.driver
    parts = [driver.cards[0].name, driver.label] if driver and driver.cards else []
    return Finding("card", "ok", ", ".join([*parts, facts.torch_label]))


def _as_json(finding: Finding) -> str:
    """JSON has no NaN or infinity, so such a figure is left out. The finding's text still shows it."""
    figures = {name: value for name, value in finding.figures.items() if math.isfinite(value)}
    return json.dumps(asdict(finding) | {"figures": figures})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tests the check itself"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=5, help="for each speed; 0 measures none")
    has_fault = False
    for finding in _findings(**vars(parser.parse_args())):
        print(_as_json(finding), flush=True)
        has_fault |= finding.status == "fault"
    return int(has_fault)


if __name__ == "__main__":
    sys.exit(main())
