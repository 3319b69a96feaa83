# Turchi, De Bie, Goutte and Cristianini (2012), section 4.2. docs/studies.md lists the departures.
name: tm-vs-lm
description: Whether the translation model or the language model needs the text more.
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
        mert_iterations: 3
        mert_restarts: 2
    corpora:
      catalogue: {use: debian/catalogue, held_out: {test: 1000, dev: 300}}
    cells:
      - {pair: fr-en, condition: supervised, corpus: catalogue, part: all}
    sweep:
      name: sizes
      axes:
        lines: &sizes [12.5%, 25%, 50%, 100%]
        lm_lines: *sizes

  paper:
    params:
      pbsmt: {text_lowercase: true, text_max_tokens: 50, lm_order: 3}
    corpora:
      europarl: {use: published/europarl-v3, deduplicate: false, held_out: {test: 2000, dev: 2000}}
      giga: {use: published/giga, deduplicate: false, held_out: {test: 2000, dev: 2000}}
    cells:
      - {pair: es-en, condition: supervised, corpus: europarl, part: all}
      - {pair: fr-en, condition: supervised, corpus: giga, part: all}
    sweep:
      name: sizes
      axes:
        lines: &tenths [10%, 20%, 30%, 40%, 50%, 60%, 70%, 80%, 90%, 100%]
        lm_lines: *tenths
