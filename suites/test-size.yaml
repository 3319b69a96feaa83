# Turchi, De Bie, Goutte and Cristianini (2012), sections A.3 and 3.4. docs/studies.md lists the departures.
name: test-size
description: How far a score moves with the test set, and how the metrics agree.
lowercase: true

tiers:
  small:
    params:
      pbsmt:
        text_lowercase: true
        text_max_tokens: 50
        lm_order: 3
        search_pop_limit: 200
        training_search_pop_limit: 100
        mert_iterations: 3
        mert_restarts: 2
    corpora:
      catalogue: {use: debian/catalogue, held_out: {test: 3000, dev: 300}}
    cells:
      - {pair: fr-en, condition: supervised, corpus: catalogue, part: all}
      - {pair: fr-en, condition: disjoint, corpus: catalogue}
    sweep:
      name: size
      test_lines: [125, 250, 500, 750, 1000, 1250, 1500, 1750, 2000]

  paper:
    near_duplicates: keep  # as in the paper
    params:
      pbsmt: {text_lowercase: true, text_max_tokens: 50, lm_order: 3}
    corpora:
      europarl: {use: published/europarl-v3, deduplicate: false, held_out: {test: 4000, dev: 2000}}
    cells:
      - {pair: es-en, condition: supervised, corpus: europarl}
      - {pair: es-en, condition: disjoint, corpus: europarl}
    sweep:
      name: size
      test_lines: [250, 500, 750, 1000, 1250, 1500, 1750, 2000, 2250, 2500, 2750, 3000, 3250, 3500, 3750, 4000]
