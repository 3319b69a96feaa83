name: xlmr
description: The pipeline of cooc, guided by the embeddings of a masked language model that saw no parallel text.
supervision: none
pretraining: monolingual
weights: {param: model, files: [config.json, tokenizer.json, model.safetensors]}
depends: [umtkit]
base: umtkit
resumes: true

train: >-
  {python} xlmr.py train --src {src} --trg {trg} --src_lang {src_lang} --trg_lang {trg_lang}
  --model {model} --until {until} --params {params} --stats {stats} --seed {seed} --threads {threads}
  --scratch {scratch} --weights {weights}
translate: >-
  {python} -m umtkit.commands.smt translate --model {model} --stage {stage} --input {input} --output {output}
  --params {params} --stats {stats} --threads {threads} --scratch {scratch}
lexicon: "{python} -m umtkit.commands.smt lexicon --model {model} --stage {stage} --input {input} --output {output}"
export: >-
  {python} -m umtkit.commands.export export --model {model} --stage {stage} --output {output}
  --params {params} --stats {stats} --scratch {scratch}

# docs/xlmr.md explains `model`. The others are those of cooc, which docs/cooc.md explains.
params:
  model: FacebookAI/xlm-roberta-base

  text_min_tokens: 3
  text_max_tokens: 80

  lm_order: 4
  lm_prune: 0
  lm_estimator: auto
  lm_memory_mb: 8000

  rewriting_conventions: true
  rewriting_suffixes: true
  rewriting_word_order: true

  matching_lines: 400000
  matching_loanwords: true
  matching_stem: 6
  matching_learning_vocabulary: 2000
  matching_vocabulary: 3000
  matching_first_vocabulary: 100
  matching_rounds: 18
  matching_centred: true
  matching_sides: 0.5
  matching_spelling: 0.5
  matching_frequency: 0.05

  vector_words: 50000
  vector_dimensions: 128
  vector_smoothed: true
  mapping_rounds: 14
  mapping_vocabulary: 5000

  lexicon_candidates: 8
  lexicon_cognates: 0.03
  lexicon_rounds: 2
  choice_temperature: 0.06
  choice_copying: 0.0
  table_small_words: 20

  refinement_rounds: 2
  refinement_sentences: 40000
  refinement_held_out: 200
  refinement_anchored: true
  refinement_fit_length: true
  mining_lines: 40000
  mining_cosine: 0.4
  mining_margin: 1.1
  phrase_max_length: 4
  phrase_max_entries: 20

  # Search while back-translating. A pop limit of 0 is plain stack search; any other is cube pruning.
  training_search_options: 8
  training_search_stack: 10
  training_search_pop_limit: 16
  training_search_distortion_limit: 4

  # Search while translating.
  search_options: 20
  search_stack: 100
  search_pop_limit: 100
  search_distortion_limit: 6
  reranking_candidates: 200
  reranking_weight: 0.5

translate_params:
  [search_options, search_stack, search_pop_limit, search_distortion_limit, reranking_candidates, reranking_weight]

# The defaults were chosen on texts of this size.
presets:
  medium: {}

preset_tokens:
  medium: [1000, 10000000]

preset_disk: {medium: 150MB}

# The harness refuses a value outside these limits before any training.
param_limits:
  text_min_tokens: &positive {min: 1}
  text_max_tokens: *positive
  lm_order: {min: 1, max: 10}
  lm_prune: &not_negative {min: 0}
  lm_estimator: {choices: [auto, builtin, lmplz]}
  lm_memory_mb: {min: 64}
  matching_lines: {min: 20}
  matching_stem: *not_negative
  matching_learning_vocabulary: {min: 1, max: 20000}
  matching_vocabulary: *positive
  matching_rounds: *not_negative
  matching_first_vocabulary: *positive
  matching_sides: {min: 0, max: 1}
  matching_spelling: *not_negative
  matching_frequency: *not_negative
  vector_words: {min: 100, max: 500000}
  vector_dimensions: {min: 1, max: 1000}
  mapping_rounds: *not_negative
  mapping_vocabulary: {min: 1, max: 20000}
  lexicon_candidates: *positive
  lexicon_rounds: *not_negative
  lexicon_cognates: *not_negative
  choice_temperature: {min: 0.0001}
  table_small_words: *not_negative
  refinement_rounds: *not_negative
  refinement_sentences: *positive
  refinement_held_out: *positive
  mining_lines: *not_negative
  mining_cosine: *not_negative
  mining_margin: *not_negative
  phrase_max_length: {min: 1, max: 20}
  phrase_max_entries: *positive
  training_search_options: *positive
  training_search_stack: *positive
  training_search_pop_limit: *not_negative
  training_search_distortion_limit: &distortion {min: 0, max: 63}
  search_options: *positive
  search_stack: *positive
  search_pop_limit: *not_negative
  search_distortion_limit: *distortion
  reranking_candidates: {min: 1, max: 10000}
  reranking_weight: *not_negative
