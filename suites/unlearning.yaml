# Turchi, De Bie, Goutte and Cristianini (2012), section 5. docs/studies.md lists the departures.
name: unlearning
description: How BLEU falls as a trained model is spoiled.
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
      - &small
        name: noise
        description: Every probability times 1 + u, with u uniform between -k and k. The formula is ours.
        axes: {lines: 24000, system.noise_proportional: &small-levels [0, 0.25, 0.5, 0.75, 1]}
        repeats: 3
        repeat_by: system.noise_seed
      - <<: *small
        name: lm-swaps
        description: Probabilities swapped among n-grams of the same order. At 1, there are as many swaps as entries.
        axes: {lines: 24000, system.noise_lm_swaps: *small-levels}
      - <<: *small
        name: table-swaps
        description: Swapped scores in the phrase table.
        axes: {lines: 24000, system.noise_table_swaps: *small-levels}
      - <<: *small
        name: phrase-swaps
        description: Swapped target phrases in the phrase table.
        axes: {lines: 24000, system.noise_phrase_swaps: *small-levels}

  paper:
    params:
      pbsmt: {text_lowercase: true, text_max_tokens: 50, lm_order: 3}
    corpora:
      europarl: {use: published/europarl-v3, deduplicate: false, held_out: {test: 2000, dev: 2000}}
    cells:
      - {pair: es-en, condition: supervised, corpus: europarl, part: all}
    sweep:
      - &paper
        name: noise
        description: Every probability times 1 + u, with u uniform between -k and k. The formula is ours.
        axes:
          system.noise_proportional: &paper-levels [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
          lines: [62995, 629957]
        repeats: 10
        repeat_by: system.noise_seed
      - <<: *paper
        name: lm-swaps
        description: Probabilities swapped among n-grams of the same order. At 1, there are as many swaps as entries.
        axes: {lines: 629957, system.noise_lm_swaps: *paper-levels}
      - <<: *paper
        name: table-swaps
        description: Swapped scores in the phrase table.
        axes: {lines: 629957, system.noise_table_swaps: *paper-levels}
      - <<: *paper
        name: phrase-swaps
        description: Swapped target phrases in the phrase table.
        axes: {lines: 629957, system.noise_phrase_swaps: *paper-levels}
