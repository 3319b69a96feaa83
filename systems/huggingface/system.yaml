name: huggingface
description: A pretrained sequence-to-sequence or causal model in the format of Hugging Face Transformers.
supervision: none
pretraining: parallel-or-unknown
weights:
  param: model
  files:
    - config.json
    - "generation_config*.json"
    - "tokenizer*.json"
    - "*tokens*.json"
    - "*vocab*"
    - "merges*.txt"
    - "*.model"
    - "*.spm"
    - "chat_template*"
    - "model*.safetensors"
    - "model.safetensors*.json"
  # NLLB, M2M and many Marian models have only this older format. It is read as tensors, and never executed.
  fallback: {"model*.safetensors": "pytorch_model*.bin*"}
resources: {gpus: auto}
depends: [umtkit]
base: umtkit

preflight: "{python} -m hf_system.preflight {params} {weights} {device} {gpus}"
train: >-
  {python} -m umtkit.stages.teaching train --src {src} --trg {trg} --src_lang {src_lang} --trg_lang {trg_lang}
  --model {model} --params {params} --stats {stats} --threads {threads} --cache {cache} --scratch {scratch}
translate: >-
  {python} -m hf_system.translate translate --model {model} --weights {weights} --input {input} --output {output}
  --src_lang {src_lang} --trg_lang {trg_lang} --params {params} --stats {stats} --threads {threads} --device {device}

env:
  HF_HUB_OFFLINE: "1"
  HF_HUB_DISABLE_PROGRESS_BARS: "1"
  # On a GPU, torch would compile some kernels with Triton as it runs. That needs a compiler, which images lack.
  TORCH_DISABLE_NATIVE_JIT: "1"
  # Transformers would replace some layers with code from the hub, if the user's cache has it.
  USE_HUB_KERNELS: "NO"

params:
  # docs/huggingface.md explains these.
  model: ""
  beams: 0
  max_tokens: 0
  context: 0
  batch: 16
  precision: auto
  chat_template: true

  # docs/prompts.md explains these.
  prompt: auto
  system_message: ""
  languages: []
  examples: 0
  words: 0

translate_params:
  [model, beams, max_tokens, context, batch, precision, chat_template, prompt, system_message, languages]
text_params: [examples, words]

presets:
  taught: {examples: 4, words: 6}
  # `bench check` has a line of 2,000 words, which would take a CPU many minutes.
  check: {context: 512, max_tokens: 24}

param_limits:
  beams: &not_negative {min: 0}
  max_tokens: *not_negative
  context: *not_negative
  batch: {min: 1}
  precision: {choices: [auto, float32, bfloat16, float16]}
  examples: *not_negative
  words: *not_negative
