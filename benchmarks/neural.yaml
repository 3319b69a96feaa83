# Multi30k fr-en for neural.py. Each of `files` is [path under DATA, first line, end line], as a Python slice.

supervised:
  files:
    train.fr: [multi30k/train.fr.gz, 0, null]
    train.en: [multi30k/train.en.gz, 0, null]
    <<: &held_out
      dev.fr: [multi30k/val.fr.gz, 0, null]
      dev.en: [multi30k/val.en.gz, 0, null]
      test.fr: [multi30k/test_2016_flickr.fr.gz, 0, null]
      test.en: [multi30k/test_2016_flickr.en.gz, 0, null]
  suite: &supervised
    name: multi30k
    corpora:
      multi30k: {parallel: true, files: {fr: train.fr, en: train.en}}
    tests: &tests
      dev: {files: {fr: dev.fr, en: dev.en}}
      test: {files: {fr: test.fr, en: test.en}}
    cells:
      - {pair: fr-en, condition: supervised, corpus: multi30k, part: all, test: test, dev: dev}

disjoint:
  files:
    train.fr: [multi30k/train.fr.gz, 0, 14500]
    train.en: [multi30k/train.en.gz, -14500, null]
    <<: *held_out
  suite: &disjoint
    name: multi30k-disjoint
    corpora:
      multi30k: {files: {fr: train.fr, en: train.en}}
    tests: *tests
    cells:
      - {pair: fr-en, condition: monolingual, corpus: multi30k, test: test, dev: dev}

few-tests:
  files:
    train.fr: [multi30k/train.fr.gz, 0, null]
    train.en: [multi30k/train.en.gz, 0, null]
    <<: &few
      dev.fr: [multi30k/val.fr.gz, 0, 2]
      dev.en: [multi30k/val.en.gz, 0, 2]
      test.fr: [multi30k/val.fr.gz, 2, 4]
      test.en: [multi30k/val.en.gz, 2, 4]
  suite: *supervised

few-lines:
  files:
    train.fr: [multi30k/train.fr.gz, 0, 60]
    train.en: [multi30k/train.en.gz, -60, null]
    <<: *few
  suite: *disjoint
