# The runs of peers.py. `stages` lists the stages to score, each with Moses' BLEU from one run on the same text.
# peers.py runs no peer. speed.py runs monoses itself.
# Moses 3445289 with fast_align; monoses 352c901 with its VecMap and phrase2vec; sacreBLEU 2.6.0.
# Each of `files` is [path under DATA, first line, end line], as a Python slice.

moses:
  system: pbsmt
  lowercase: true
  files:
    train.fr: [europarl/train.fr.xz, 0, 50000]
    train.en: [europarl/train.en.xz, 0, 50000]
    dev.fr: [europarl/dev.fr, 0, 1000]
    dev.en: [europarl/dev.en, 0, 1000]
    test.fr: [europarl/test.fr, 0, null]
    test.en: [europarl/test.en, 0, null]
  suite:
    name: europarl-50k
    corpora:
      europarl: {parallel: true, deduplicate: false, files: {fr: train.fr, en: train.en}}
    tests:
      dev: {files: {fr: dev.fr, en: dev.en}}
      test: {files: {fr: test.fr, en: test.en}}
    cells:
      - {pair: fr-en, condition: supervised, corpus: europarl, part: all, test: test, dev: dev}
  runs:
    stack-200:
      seeds: 1  # nothing here is random
      params:
        text_lowercase: true
        lm_order: 3
        mert_iterations: 0
        search_pop_limit: 0
      stages: {untuned: 22.87}
    cube-1000:
      seeds: 3
      params:
        text_lowercase: true
        lm_order: 3
        mert_iterations: 6
        mert_restarts: 3
        mert_keep_best: false
        training_search_pop_limit: 200
        search_pop_limit: 1000
      stages: {tuned: 23.23}

monoses:
  system: artetxe
  lowercase: false
  files:
    train.fr: [multi30k/train.fr.gz, 0, 14500]
    train.en: [multi30k/train.en.gz, -14500, null]
    test.fr: [multi30k/test_2016_flickr.fr.gz, 0, null]
    test.en: [multi30k/test_2016_flickr.en.gz, 0, null]
  suite:
    name: multi30k-disjoint
    corpora:
      multi30k: {files: {fr: train.fr, en: train.en}}
    tests:
      test: {files: {fr: test.fr, en: test.en}}
    cells:
      - {pair: fr-en, condition: monolingual, corpus: multi30k, test: test}
  runs:
    small-preset:
      seeds: 3
      stages: {induced: null, back-translation-3: null}
    # monoses' defaults, but smaller embeddings, cube 100 and no tuning.
    same-settings:
      seeds: 1
      params:
        embedding_unigrams: 200000
        embedding_bigrams: 2000
        embedding_trigrams: 2000
        embedding_min_count: 10
        embedding_dimensions: 100
        embedding_window: 5
        embedding_negatives: 10
        embedding_epochs: 15
        embedding_rate: 0.025
        embedding_subsample: 0.0
        mapping_vocabulary: 20000
        mapping_first_keep: 0.1
        mapping_patience: 50
        mapping_min_gain: 0.000001
        induction_candidates: 100
        tuning_held_out: 100
        tuning_rounds: 0
        mert_iterations: 0
        phrase_max_length: 5
        phrase_max_entries: 100
        training_search_options: 20
        training_search_stack: 100
        training_search_pop_limit: 100
        training_search_distortion_limit: 6
        search_stack: 100
        search_pop_limit: 100
        search_distortion_limit: 6
      stages: {induced: null, back-translation-3: null}
