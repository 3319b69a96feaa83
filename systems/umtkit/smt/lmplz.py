"""Kneser-Ney estimation by KenLM's lmplz (Heafield et al. 2013), which sorts n-grams on disk."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.smt.arpa import read_arpa
from umtkit.smt.kneser_ney import FALLBACK_DISCOUNTS, LanguageModelSettings, note_fallback, require_text
from umtkit.smt.language_model import LanguageModel
from umtkit.vocabulary import END

PROGRAM = "lmplz"


def lmplz(
    text: Ragged, settings: LanguageModelSettings, memory_mb: int, scratch: Path | None = None
) -> LanguageModel:
    """Run lmplz. It gets only ids, so it cannot mistake a word for a marker, or split a word at a space."""
    require_text(text)
    # The model goes through a file, not a pipe, so that lmplz has freed its memory before we read it.
    with tempfile.TemporaryDirectory(dir=scratch, prefix="lmplz-") as folder:
        files.write_lines(Path(folder, "text"), (" ".join(map(str, sentence)) for sentence in text))
        command = _command(text, settings, memory_mb)
        process = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if process.returncode:
            ending = "\n".join(process.stderr.strip().split("\n")[-5:])
            raise ToolkitError(
                f"lmplz failed with status {process.returncode}. It had {memory_mb:,} MB of memory "
                f"(see lm_memory_mb), and needs disk space in {Path(folder).parent}. Its log ends:\n{ending}"
            )
        # lmplz counts orders from 0 in this message.
        note_fallback([int(n) + 1 for n in re.findall(r"fallback discounts for order (\d+)", process.stderr)])
        return read_arpa(Path(folder, "arpa"))


def _command(text: Ragged, settings: LanguageModelSettings, memory_mb: int) -> list[str]:
    options: dict[str, Sequence[object]] = {
        "--text": ["text"],
        "--arpa": ["arpa"],
        "--temp_prefix": ["./"],
        "--order": [settings.order],
        "--memory": [f"{memory_mb * 10**6}b"],
        "--vocab_estimate": [text.values.max(initial=END) + 1],
        "--prune": [settings.threshold(order) for order in range(1, settings.order + 1)],
        "--discount_fallback": FALLBACK_DISCOUNTS[1:],
    }
    return [PROGRAM, *(str(word) for name, values in options.items() for word in (name, *values))]
