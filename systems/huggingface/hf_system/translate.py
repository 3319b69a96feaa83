"""`python -m hf_system.translate translate`."""

import logging
from collections.abc import Mapping, Sequence

import torch

from hf_system.checkpoint import Checkpoint
from hf_system.inputs import Inputs, ModelInput
from hf_system.search import Search
from hf_system.settings import ModelSettings
from umtkit import files
from umtkit.contract.job import JobArguments, run
from umtkit.prompting.languages import Language
from umtkit.prompting.prompts import count_teaching
from umtkit.prompting.replies import Reply, read_replies
from umtkit.stats import count, record

log = logging.getLogger("umtkit.huggingface")  # The warnings of a logger under `umtkit` become notes.

_SCRIPTS_WITHOUT_SPACES = ("Hans", "Hant", "Jpan")


def translate(job: JobArguments) -> None:
    torch.set_num_threads(job.threads)
    settings = ModelSettings.read(job.params)
    checkpoint = Checkpoint.open(job.paths["weights"], settings)
    record("kind_of_model", checkpoint.kind)
    inputs = Inputs(checkpoint, job.model, job.params, (job.src_lang, job.trg_lang), settings.max_tokens)

    lines = [line.strip() for line in job.lines("input")]
    pieces = {line: inputs(line) for line in dict.fromkeys(lines) if line}
    _describe(checkpoint, pieces)
    search = Search(checkpoint, inputs.direction, settings, job.device)
    replies = search(piece for of_line in pieces.values() for piece in of_line)
    if checkpoint.is_causal and inputs.prompter:
        opening = _opened_reasoning(checkpoint, pieces)
        whole = [Reply(opening + reply.text, reply.cut_off) for reply in replies.values()]
        outputs = read_replies(list(replies), whole, inputs.prompter.names)
    else:
        outputs = _as_written(list(replies.values()))

    translated = dict(zip(replies, outputs, strict=True))
    gap = "" if Language.of(job.trg_lang).script in _SCRIPTS_WITHOUT_SPACES else " "
    joined = (
        gap.join(filter(None, (translated[one.text] for one in pieces.get(line, ())))) for line in lines
    )
    files.write_lines(job.paths["output"], joined)


def _opened_reasoning(checkpoint: Checkpoint, pieces: Mapping[str, Sequence[ModelInput]]) -> str:
    """The tag `<think>`, if the chat template ends every prompt with it."""
    first = next((one.ids for of_line in pieces.values() for one in of_line), ())
    is_open = checkpoint.kind == "chat" and checkpoint.tokenizer.decode(first).rstrip().endswith("<think>")
    return "<think>" if is_open else ""


def _as_written(replies: Sequence[Reply]) -> list[str]:
    """A sequence-to-sequence model does not converse, so all that it writes is the translation."""
    lines = [reply.text.replace("\n", " ").strip() for reply in replies]
    empty, cut_off = lines.count(""), sum(reply.cut_off for reply in replies)
    numbers = {"with_preamble": 0, "with_several_lines": 0, "empty": empty, "cut_off": cut_off}
    for kind, number in numbers.items():
        count(f"replies_{kind}", number)
    if empty:
        log.warning("%d of %d translations were empty.", empty, len(lines))
    if cut_off:
        log.warning("%d of %d translations were cut off at the token limit.", cut_off, len(lines))
    return lines


def _describe(checkpoint: Checkpoint, pieces: Mapping[str, Sequence[ModelInput]]) -> None:
    """Log the first input, and count the lines that the model does not get as they are."""
    tokenizer, inputs = checkpoint.tokenizer, [one for of_line in pieces.values() for one in of_line]
    if inputs:
        log.info("the model's first input is %r", tokenizer.decode(inputs[0].ids))
    count_teaching(one.prompt for one in inputs if one.prompt)
    count("input_tokens", 0)
    count("output_tokens", 0)
    count("lines_divided", divided := sum(len(of_line) > 1 for of_line in pieces.values()))
    if divided:
        log.warning("%d lines were too long for the model's context, and were translated in pieces.", divided)
    # A byte-level tokenizer has no unknown text, but may give that name to the token that ends a text.
    if tokenizer.unk_token_id not in (
        None,
        tokenizer.eos_token_id,
        tokenizer.bos_token_id,
        tokenizer.pad_token_id,
    ):
        unknown = sum(
            any(tokenizer.unk_token_id in one.ids for one in of_line) for of_line in pieces.values()
        )
        count("lines_with_unknown_tokens", unknown)
        if unknown:
            log.warning(
                "For %d of %d lines, the input has characters that the model cannot read.",
                unknown,
                len(pieces),
            )


if __name__ == "__main__":
    run(translate=translate)
