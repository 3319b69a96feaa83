# Turchi, De Bie, Goutte and Cristianini (2012), sections 4.3 and 6. docs/studies.md lists the departures.
name: phrase-length
description: Whether longer phrases help, on new text and on the training text.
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
      - name: length
        axes:
          lines: 10000
          system.phrase_max_length: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
        repeats: 3
        test_on_training: 500
      - name: trained-on-test
        description: The bound of the paper's section 6, with phrases of up to 7 words.
        axes: {lines: 10000, system.phrase_max_length: 7}
        repeats: 3
        train_on_test: true

  paper:
    params:
      pbsmt: {text_lowercase: true, text_max_tokens: 50, lm_order: 3}
    corpora:
      europarl: {use: published/europarl-v3, deduplicate: false, held_out: {test: 2000, dev: 2000}}
    cells:
      - {pair: es-en, condition: supervised, corpus: europarl, part: all}
    sweep:
      - name: length
        axes:
          lines: 629957
          system.phrase_max_length: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
        repeats: 10
        test_on_training: 2000
      - name: trained-on-test
        description: The bound of the paper's section 6, with phrases of up to 7 words.
        axes: {lines: 629957, system.phrase_max_length: 7}
        repeats: 10
        train_on_test: true
