name: flan-t5-small
description: google/flan-t5-small, prompted to translate, with no training.
supervision: none
pretraining: parallel-or-unknown  # Its instruction tuning included translation. This sets its track.

assets: [weights]  # Ignored by git and left out of the image, but part of every result's identity.
python: .venv/bin/python  # For runtime=local. A container uses its own python3.
env: {HF_HUB_OFFLINE: "1"}

translate: >-
  {python} translate.py --weights weights --input {input} --output {output} --params {params} --stats {stats}
  --src_lang {src_lang} --trg_lang {trg_lang} --threads {threads} --device {device}

params:
  prompt: "Translate {source} to {target}: {text}"
  beams: 1
  batch: 16
  max_tokens: 256  # A longer prompt is cut.
