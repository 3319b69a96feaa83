"""Translate by prompting a pretrained encoder-decoder model."""

import argparse
import json
from pathlib import Path

import torch
from langcodes import Language
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("weights", "input", "output", "params", "stats"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    for name in ("src_lang", "trg_lang", "threads", "device"):
        parser.add_argument(f"--{name}", required=True)
    job = parser.parse_args()
    params = json.loads(job.params.read_bytes())
    source, target = (Language.get(code).language_name() for code in (job.src_lang, job.trg_lang))

    torch.set_num_threads(int(job.threads))
    tokenizer = AutoTokenizer.from_pretrained(job.weights)
    model = AutoModelForSeq2SeqLM.from_pretrained(job.weights).to(job.device)

    # A line ends at \n only. Blank lines stay blank: the model would make something up.
    lines = job.input.read_bytes().decode().split("\n")[:-1]
    prompts = {
        number: params["prompt"].format(source=source, target=target, text=line)
        for number, line in enumerate(lines)
        if line.strip()
    }
    sizes = {number: len(tokenizer.tokenize(prompt)) + 1 for number, prompt in prompts.items()}
    # Batches of similar length need less padding. Each output goes back to its line's place.
    waiting = sorted(prompts, key=lambda number: (sizes[number], prompts[number]))
    outputs = [""] * len(lines)
    for start in range(0, len(waiting), params["batch"]):
        numbers = waiting[start : start + params["batch"]]
        batch = tokenizer(
            [prompts[number] for number in numbers],
            padding=True,
            truncation=True,
            max_length=params["max_tokens"],
            return_tensors="pt",
        ).to(job.device)
        limit = min(params["max_tokens"], 2 * batch["input_ids"].shape[1])
        generated = model.generate(**batch, num_beams=params["beams"], max_new_tokens=limit)
        for number, text in zip(
            numbers, tokenizer.batch_decode(generated, skip_special_tokens=True), strict=True
        ):
            outputs[number] = " ".join(text.split())

    job.output.write_bytes("".join(f"{line}\n" for line in outputs).encode())
    job.stats.write_text(
        json.dumps({"lines_cut": sum(size > params["max_tokens"] for size in sizes.values())})
    )


if __name__ == "__main__":
    main()
