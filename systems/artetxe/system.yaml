name: artetxe
description: Unsupervised MT from cross-lingual phrase embeddings (Artetxe, Labaka and Agirre 2018, 2019).
supervision: none
depends: [umtkit]
base: umtkit
resumes: true

preflight: "{python} -m umtkit.preflight {params} {device} {gpus}"
train: >-
  {python} artetxe.py train --src {src} --trg {trg} --src_lang {src_lang} --trg_lang {trg_lang}
  --model {model} --until {until} --params {params} --stats {stats} --seed {seed} --threads {threads}
  --scratch {scratch} --cache {cache} --device {device}
translate: >-
  {python} -m umtkit translate --model {model} --stage {stage} --input {input} --output {output}
  --params {params} --stats {stats} --threads {threads} --device {device} --scratch {scratch}
lexicon: "{python} -m umtkit lexicon --model {model} --stage {stage} --input {input} --output {output}"
export: >-
  {python} -m umtkit.commands.export export --model {model} --stage {stage} --output {output}
  --params {params} --stats {stats} --scratch {scratch}

# On a GPU, torch would compile some kernels with Triton as it runs. That needs a compiler, which images lack.
env: {TORCH_DISABLE_NATIVE_JIT: "1"}

# The defaults are what Marchisio et al. ran. docs/bundled-systems.md explains each.
params:
  text_min_tokens: 3
  text_max_tokens: 80

  lm_order: 5
  lm_prune: 1
  lm_estimator: auto
  lm_memory_mb: 8000

  embedding_unigrams: 200000
  embedding_bigrams: 400000
  embedding_trigrams: 400000
  embedding_min_count: 10
  embedding_dimensions: 300
  embedding_window: 5
  embedding_negatives: 10
  embedding_epochs: 5
  embedding_rate: 0.025
  embedding_subsample: 0.0

  mapping_seed: unsupervised
  mapping_seed_vocabulary: 4000
  mapping_vocabulary: 20000
  mapping_first_keep: 0.1
  mapping_patience: 50
  mapping_min_gain: 0.000001

  induction_candidates: 100
  induction_spelling: false

  tuning_held_out: 10000
  tuning_rounds: 10
  tuning_objective: back-translation
  mert_iterations: 25
  mert_n_best: 100
  mert_restarts: 20
  mert_keep_best: false

  refinement_rounds: 3
  refinement_sentences: 2000000
  refinement_joint: false
  phrase_max_length: 5
  phrase_max_entries: 100
  phrase_min_probability: 0.0001

  # Search while tuning and back-translating. A pop limit of 0 is plain stack search; any other is cube pruning.
  training_search_options: 20
  training_search_stack: 200
  training_search_pop_limit: 0
  training_search_distortion_limit: 6

  # Search while translating.
  search_options: 20
  search_stack: 200
  search_pop_limit: 0
  search_distortion_limit: 6

  # The last stage. docs/neural.md explains each.
  neural: true
  neural_iterations: 60
  neural_transition: 30
  neural_sentences: 1000000
  neural_corpus: 15000000
  neural_checkpoints: 6
  subword_merges: 32000
  network_layers: 6
  network_width: 1024
  network_hidden: 4096
  network_heads: 16
  network_dropout: 0.3
  network_pre_norm: false
  update_batch_tokens: 2500
  update_batches: 8
  update_rate: 0.0005
  update_warmup: 4000
  update_smoothing: 0.1
  update_precision: auto
  beam_size: 5
  beam_precision: auto

translate_params:
  [beam_size, beam_precision, search_options, search_stack, search_pop_limit, search_distortion_limit]

presets:
  paper: {}
  "2019":
    mapping_seed: identical
    induction_spelling: true
    tuning_held_out: 2000
    tuning_objective: round-trip
    mert_iterations: 8
    refinement_sentences: 10000000
    refinement_joint: true
    training_search_stack: 1000
    training_search_pop_limit: 1000
  small: &small
    embedding_unigrams: 8000
    embedding_bigrams: 1000
    embedding_trigrams: 500
    embedding_min_count: 4
    embedding_dimensions: 128
    embedding_window: 7
    embedding_negatives: 7
    embedding_epochs: 40
    embedding_subsample: 0.0001
    mapping_seed: identical
    mapping_vocabulary: 4000
    mapping_first_keep: 0.25
    mapping_patience: 1
    mapping_min_gain: 0.001
    induction_candidates: 20
    induction_spelling: true
    tuning_held_out: 400
    tuning_rounds: 2
    mert_iterations: 6
    mert_n_best: 50
    mert_restarts: 2
    mert_keep_best: true
    phrase_max_entries: 20
    training_search_options: 10
    training_search_stack: 40
    training_search_pop_limit: 60
    search_pop_limit: 200
    neural: false
    neural_iterations: 20
    neural_transition: 20
    neural_sentences: 20000
    neural_corpus: 400000
    neural_checkpoints: 5
    subword_merges: 4000
    network_layers: 3
    network_width: 128
    network_hidden: 256
    network_heads: 4
    network_dropout: 0.1
    network_pre_norm: true
    update_batch_tokens: 1000
    update_batches: 1
    update_rate: 0.003
    update_warmup: 400
  medium:
    <<: *small
    embedding_bigrams: 4000
    embedding_trigrams: 2000
    embedding_epochs: 20
    phrase_max_length: 3
    subword_merges: 8000
    network_width: 256
    network_hidden: 1024
    network_dropout: 0.2
    update_batch_tokens: 2500
    update_rate: 0.0015
    update_warmup: 1000
  # For `bench check`, in whose made-up language every word is frequent.
  check:
    <<: *small
    embedding_epochs: 10
    embedding_subsample: 0.0

preset_tokens:
  paper: [10000000, 10000000000]
  "2019": [10000000, 10000000000]
  small: [5000, 10000000]
  medium: [1000000, 10000000]

preset_disk: {paper: 10GB, "2019": 20GB, small: 25MB, medium: 150MB}

# The report shows each note unless the parameters have the values that Marchisio et al. ran.
departures:
  - note: The mapping is seeded with strings that are identical in both languages, not with the unsupervised seed.
    unless: {mapping_seed: unsupervised}
  - note: The neural stage is off, so the last stage is phrase-based.
    unless: {neural: true}
  - note: Phrase pairs are also scored by their spelling.
    unless: {induction_spelling: false}
  - note: The embeddings or the tuning have other sizes.
    unless: {embedding_unigrams: 200000, embedding_dimensions: 300, tuning_held_out: 10000, tuning_rounds: 10}

# The harness refuses a value outside these limits before any training.
param_limits:
  text_min_tokens: &positive {min: 1}
  text_max_tokens: *positive
  lm_order: {min: 1, max: 10}
  lm_prune: &not_negative {min: 0}
  lm_estimator: {choices: [auto, builtin, lmplz]}
  lm_memory_mb: {min: 64}
  embedding_unigrams: {min: 1, max: 2000000}
  embedding_bigrams: *not_negative
  embedding_trigrams: *not_negative
  embedding_min_count: *positive
  embedding_dimensions: *positive
  embedding_window: *positive
  embedding_negatives: *positive
  embedding_epochs: *positive
  embedding_rate: {above: 0}
  embedding_subsample: *not_negative
  mapping_seed: {choices: [unsupervised, identical]}
  mapping_seed_vocabulary: *positive
  mapping_vocabulary: *positive
  mapping_first_keep: {above: 0, max: 1}
  mapping_patience: *not_negative
  mapping_min_gain: {above: 0}
  induction_candidates: *positive
  tuning_held_out: *positive
  tuning_rounds: *not_negative
  tuning_objective: {choices: [back-translation, round-trip]}
  refinement_rounds: *not_negative
  refinement_sentences: *positive
  phrase_max_length: {min: 1, max: 20}
  phrase_max_entries: *positive
  phrase_min_probability: {min: 0, max: 1}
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
  neural_iterations: *positive
  neural_transition: *positive
  neural_sentences: *positive
  neural_corpus: *positive
  neural_checkpoints: *positive
  subword_merges: *positive
  network_layers: *positive
  network_width: *positive
  network_hidden: *positive
  network_heads: *positive
  network_dropout: &share {min: 0, max: 0.9}
  update_batch_tokens: *positive
  update_batches: *positive
  update_rate: {above: 0}
  update_warmup: *positive
  update_smoothing: *share
  update_precision: &precision {choices: [auto, float32, bfloat16]}
  beam_size: {min: 1, max: 100}
  beam_precision: *precision
