name: pbsmt
description: Supervised phrase-based MT by Moses' recipe, tuned with MERT. The small tier's ceiling.
supervision: bitext
depends: [umtkit]
base: umtkit
resumes: true

train: >-
  {python} pbsmt.py train --src {src} --trg {trg} --dev_src {dev_src} --dev_trg {dev_trg} --mono_trg {mono_trg}
  --src_lang {src_lang} --trg_lang {trg_lang} --model {model} --params {params} --stats {stats}
  --seed {seed} --threads {threads} --scratch {scratch}
translate: >-
  {python} -m umtkit.commands.smt translate --model {model} --stage {stage} --input {input} --output {output}
  --params {params} --stats {stats} --threads {threads} --scratch {scratch}
export: >-
  {python} -m umtkit.commands.export export --model {model} --stage {stage} --output {output}
  --params {params} --stats {stats} --scratch {scratch}

# The defaults are Moses' own. docs/bundled-systems.md explains each.
params:
  text_min_tokens: 1
  text_max_tokens: 80
  text_lowercase: false

  lm_order: 5
  lm_prune: 0
  lm_estimator: auto
  lm_memory_mb: 8000

  phrase_max_length: 7
  phrase_max_entries: 100
  phrase_min_probability: 0.0

  mert_iterations: 25
  mert_n_best: 100
  mert_restarts: 20
  mert_keep_best: false

  # Search while tuning. A pop limit of 0 is plain stack search; any other is cube pruning.
  training_search_options: 20
  training_search_stack: 200
  training_search_pop_limit: 0
  training_search_distortion_limit: 6

  # Search while translating.
  search_options: 20
  search_stack: 200
  search_pop_limit: 0
  search_distortion_limit: 6

  # Noise that is added to the model while translating. docs/studies.md explains each.
  noise_proportional: 0.0
  noise_lm_swaps: 0.0
  noise_table_swaps: 0.0
  noise_phrase_swaps: 0.0
  noise_seed: 1

translate_params:
  [search_options, search_stack, search_pop_limit, search_distortion_limit,
   noise_proportional, noise_lm_swaps, noise_table_swaps, noise_phrase_swaps, noise_seed]

presets:
  paper: {}
  small: &small
    mert_iterations: 10
    mert_restarts: 5
    mert_keep_best: true
    training_search_pop_limit: 200
    search_pop_limit: 1000
  medium:
    <<: *small
    phrase_max_length: 5

preset_tokens:
  medium: [1000000, 10000000]

preset_disk: {small: 20MB, medium: 120MB}

# The harness refuses a value outside these limits before any training.
param_limits:
  text_min_tokens: &positive {min: 1}
  text_max_tokens: *positive
  lm_order: {min: 1, max: 10}
  lm_prune: &not_negative {min: 0}
  lm_estimator: {choices: [auto, builtin, lmplz]}
  lm_memory_mb: {min: 64}
  phrase_max_length: {min: 1, max: 20}
  phrase_max_entries: *positive
  phrase_min_probability: &share {min: 0, max: 1}
  mert_iterations: *not_negative
  mert_n_best: *positive
  mert_restarts: *not_negative
  training_search_options: *positive
  training_search_stack: *positive
  training_search_pop_limit: *not_negative
  training_search_distortion_limit: &distortion {min: 0, max: 63}
  search_options: *positive
  search_stack: *positive
  search_pop_limit: *not_negative
  search_distortion_limit: *distortion
  noise_proportional: *share
  noise_lm_swaps: *share
  noise_table_swaps: *share
  noise_phrase_swaps: *share
  noise_seed: *not_negative
