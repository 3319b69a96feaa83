# Turchi, De Bie, Goutte and Cristianini (2012), section A.1. docs/studies.md lists the departures.
name: dev-size
description: How large the tuning set needs to be.
lowercase: true
near_duplicates: keep  # as in the paper

tiers:
  small:
    params:
      pbsmt:
        text_lowercase: true
        text_max_tokens: 50
        lm_order: 3
        search_pop_limit: 200
        training_search_pop_limit: 100
        mert_restarts: 2
    corpora:
      catalogue: {use: debian/catalogue, held_out: {test: 1000, dev: 4000}}
    cells:
      - {pair: fr-en, condition: supervised, corpus: catalogue, max_lines: 10000}
    sweep:
      name: size
      axes: {dev_lines: [50, 100, 250, 500, 1000]}
      repeats: 3

  paper:
    params:
      pbsmt: {text_lowercase: true, text_max_tokens: 50, lm_order: 3}
    corpora:
      europarl: {use: published/europarl-v3, deduplicate: false, held_out: {test: 2000, dev: 100000}}
    cells:
      - {pair: es-en, condition: supervised, corpus: europarl, part: all}
    sweep:
      name: size
      axes:
        dev_lines: [100, 250, 500, 750, 1000, 1250, 1500, 1750, 2000, 2250, 2500, 2750, 3000, 4000, 5000]
      repeats: 10
