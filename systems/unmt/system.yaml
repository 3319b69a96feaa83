name: unmt
description: Neural unsupervised MT by denoising and online back-translation, after Lample et al. and XLM.
supervision: none
depends: [umtkit]
base: umtkit
resumes: true

preflight: "{python} -m umtkit.preflight {params} {device} {gpus}"
train: >-
  {python} unmt.py train --src {src} --trg {trg} --src_lang {src_lang} --trg_lang {trg_lang} --model {model}
  --params {params} --stats {stats} --seed {seed} --threads {threads} --device {device} --scratch {scratch}
translate: >-
  {python} -m umtkit.commands.nmt translate --model {model} --stage {stage} --input {input} --output {output}
  --params {params} --stats {stats} --threads {threads} --device {device}

# On a GPU, torch would compile some kernels with Triton as it runs. That needs a compiler, which images lack.
env: {TORCH_DISABLE_NATIVE_JIT: "1"}

# The defaults are those of the preset `small`. docs/unmt.md explains each.
params:
  start: lexicon

  text_min_tokens: 1
  text_max_tokens: 100
  text_held_out: 200
  rewriting_conventions: true
  rewriting_suffixes: true
  subword_merges: 4000
  subword_max_length: 100

  embedding_epochs: 10
  masking_stream: 64
  masking_batch_tokens: 2048
  masking_updates: 4000
  masking_patience: 5

  network_layers: 3
  network_width: 128
  network_hidden: 256
  network_heads: 4
  network_dropout: 0.1
  network_attention_dropout: 0.0
  network_activation: relu
  network_pre_norm: true
  network_learned_positions: false

  update_batch_tokens: 1000
  update_batches: 1
  update_rate: 0.003
  update_warmup: 400
  update_smoothing: 0.1
  update_clip: 0.0
  update_precision: auto

  noise_shuffle: 3.0
  noise_drop: 0.1
  noise_blank: 0.1
  noise_whole_words: true
  noise_back_translations: false

  schedule_iterations: 2400
  schedule_refresh: 8
  schedule_checkpoints: 6
  schedule_denoising: 0.3
  schedule_lexicon: 0.25
  schedule_lexicon_last: 0.1
  schedule_guard: 0.5
  schedule_cooldown: 0.3

  beam_size: 5
  beam_precision: auto

translate_params: [beam_size, beam_precision]

presets:
  small: {}
