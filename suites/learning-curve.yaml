# Turchi, De Bie, Goutte and Cristianini (2012), sections 4.1 and A.2. docs/studies.md lists the departures.
name: learning-curve
description: How much each doubling of the training text helps.
lowercase: true
baselines: pbsmt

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
      catalogue: {use: debian/catalogue, held_out: {test: 1000, dev: 300}}
    cells:
      - {pair: fr-en, condition: supervised, corpus: catalogue, part: all}
      - {pair: fr-en, condition: disjoint, corpus: catalogue}
    sweep:
      name: size
      axes: {lines: [375, 750, 1500, 3000, 6000, 12000]}
      repeats: 3

  paper:
    near_duplicates: keep  # as in the paper
    params:
      pbsmt: {text_lowercase: true, text_max_tokens: 50, lm_order: 3}
    corpora:
      europarl: {use: published/europarl-v3, deduplicate: false, held_out: {test: 2000, dev: 2000}}
      giga: {use: published/giga, deduplicate: false, held_out: {test: 2000, dev: 2000}}
    cells:
      - {pair: es-en, condition: supervised, corpus: europarl, part: all}
      - {pair: es-en, condition: disjoint, corpus: europarl}
      - {pair: fr-en, condition: supervised, corpus: giga, part: all}
    sweep:
      name: size
      axes:
        lines: [5%, 10%, 15%, 20%, 25%, 30%, 35%, 40%, 45%, 50%, 55%, 60%, 65%, 70%, 75%, 80%, 85%, 90%, 95%, 100%]
      repeats: 10
