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

# The defaults follow XLM. docs/unmt.md explains each, and lists the differences.
params:
  start: masked

  text_min_tokens: 1
  text_max_tokens: 100
  text_held_out: 2000
  rewriting_conventions: false
  rewriting_suffixes: false
  subword_merges: 60000
  subword_max_length: 100

  # With start=lexicon.
  embedding_epochs: 2
  # With start=masked.
  masking_stream: 256
  masking_batch_tokens: 8192
  masking_updates: 0
  masking_patience: 2

  network_layers: 6
  network_width: 1024
  network_hidden: 4096
  network_heads: 8
  network_dropout: 0.1
  network_attention_dropout: 0.1
  network_activation: gelu
  network_pre_norm: false
  network_learned_positions: true

  update_batch_tokens: 2000
  update_batches: 8
  update_rate: 0.0001
  update_warmup: 4000
  update_smoothing: 0.0
  update_clip: 5.0
  update_precision: auto

  noise_shuffle: 3.0
  noise_drop: 0.1
  noise_blank: 0.1
  noise_whole_words: false
  noise_back_translations: false

  schedule_iterations: 100000
  schedule_refresh: 1
  schedule_checkpoints: 10
  # These are shares of the run.
  schedule_denoising: 3.0
  schedule_guard: 0.01
  schedule_cooldown: 0.0
  schedule_lexicon: 0.15
  schedule_lexicon_last: 0.1

  beam_size: 5
  beam_precision: auto

translate_params: [beam_size, beam_precision]

presets:
  paper: {}
  small: &small
    start: lexicon
    text_held_out: 200
    rewriting_conventions: true
    rewriting_suffixes: true
    subword_merges: 4000
    embedding_epochs: 10
    masking_stream: 64
    masking_batch_tokens: 2048
    masking_updates: 3000
    masking_patience: 5
    network_layers: 3
    network_width: 128
    network_hidden: 256
    network_heads: 4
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
    noise_whole_words: true
    schedule_iterations: 1800
    schedule_refresh: 8
    schedule_checkpoints: 5
    schedule_denoising: 0.2
    schedule_guard: 0.5
    schedule_cooldown: 0.3
  medium:
    <<: *small
    text_held_out: 500
    subword_merges: 8000
    embedding_epochs: 4
    masking_batch_tokens: 4096
    masking_updates: 30000
    network_width: 256
    network_hidden: 1024
    update_batch_tokens: 2500
    update_rate: 0.0015
    update_warmup: 1000
    schedule_iterations: 12000
  # For `bench check`: just enough to learn its made-up language.
  check:
    <<: *small
    text_held_out: 20
    subword_merges: 1000
    masking_updates: 50
    network_layers: 1
    network_width: 64
    network_hidden: 128
    network_heads: 2
    network_dropout: 0.0
    update_batch_tokens: 400
    update_rate: 0.01
    update_warmup: 50
    schedule_iterations: 160
    schedule_checkpoints: 1
    schedule_lexicon: 0.7
    schedule_lexicon_last: 0.5

preset_tokens:
  paper: [10000000, 10000000000]
  small: [50000, 2000000]
  medium: [1000000, 10000000]

preset_disk: {paper: 16GB, medium: 300MB, small: 40MB}

# The report shows each note unless the parameters have XLM's values.
departures:
  - note: A checkpoint is chosen by round-trip BLEU after a fixed budget, not by BLEU on parallel text as in XLM.
  - note: Training starts from word-by-word translations with cooc's lexicon, not from masked pretraining.
    unless: {start: masked}
  - note: The network, its subwords or its batches have other sizes than XLM's.
    unless:
      {network_layers: 6, network_width: 1024, network_hidden: 4096, network_heads: 8, subword_merges: 60000,
       update_batch_tokens: 2000, update_batches: 8}
  - note: The network's early back-translations cannot use the other language's subwords.
    unless: {schedule_guard: 0.0}

# The harness refuses a value outside these limits before any training.
param_limits:
  start: {choices: [lexicon, masked]}
  text_min_tokens: &positive {min: 1}
  text_max_tokens: *positive
  text_held_out: *positive
  subword_merges: *positive
  subword_max_length: {min: 1, max: 250}
  embedding_epochs: &not_negative {min: 0}
  masking_stream: {min: 2, max: 512}
  masking_batch_tokens: *positive
  masking_updates: *not_negative
  masking_patience: *positive
  network_layers: *positive
  network_width: *positive
  network_hidden: *positive
  network_heads: *positive
  network_dropout: &rate {min: 0, max: 0.9}
  network_attention_dropout: *rate
  network_activation: {choices: [relu, gelu]}
  update_batch_tokens: *positive
  update_batches: *positive
  update_rate: {above: 0}
  update_warmup: *positive
  update_smoothing: *rate
  update_clip: *not_negative
  update_precision: &precision {choices: [auto, float32, bfloat16]}
  noise_shuffle: *not_negative
  noise_drop: *rate
  noise_blank: *rate
  schedule_iterations: *positive
  schedule_refresh: {min: 1, max: 1000}
  schedule_checkpoints: {min: 1, max: 100}
  schedule_denoising: *not_negative
  schedule_guard: &share {min: 0, max: 1}
  schedule_cooldown: *share
  schedule_lexicon: *share
  schedule_lexicon_last: *share
  beam_size: {min: 1, max: 100}
  beam_precision: *precision
