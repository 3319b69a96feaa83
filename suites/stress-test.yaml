# The protocol of Marchisio, Duh and Koehn (2020), "When Does Unsupervised Machine Translation Work?"
name: stress-test
description: Dissimilar languages, dissimilar domains, diverse datasets and true low-resource pairs.

tiers:
  small:
    baselines: [copy, pbsmt]

    corpora:
      manuals: {use: debian/manuals}  # in the place of the paper's UN corpus
      catalogue: {use: debian/catalogue}  # News Crawl
      games: {use: debian/games}  # Common Crawl
      interface: {use: debian/interface, held_out: {test: 500, dev: 250}}

    cells:
      # One headline test for every fr and ru cell, as newstest is in the paper, so that columns compare.
      - &scored
        pair: fr-en
        condition: supervised
        corpus: manuals
        test: [manuals, catalogue, games]
        dictionary: extracted
      - {<<: *scored, pair: fr-en, condition: parallel, corpus: manuals}
      - {<<: *scored, pair: fr-en, condition: disjoint, corpus: manuals}
      - {<<: *scored, pair: fr-en, condition: different-domain, corpus: manuals, target_corpus: games}
      - {<<: *scored, pair: fr-en, condition: disjoint, corpus: catalogue}
      - {<<: *scored, pair: fr-en, condition: disjoint, corpus: games}

      - {<<: *scored, pair: ru-en, condition: supervised, corpus: manuals}
      - {<<: *scored, pair: ru-en, condition: parallel, corpus: manuals}
      - {<<: *scored, pair: ru-en, condition: disjoint, corpus: manuals}
      - {<<: *scored, pair: ru-en, condition: different-domain, corpus: manuals, target_corpus: games}
      - {<<: *scored, pair: ru-en, condition: disjoint, corpus: catalogue}
      - {<<: *scored, pair: ru-en, condition: disjoint, corpus: games}

      # English is never the scarce side, so it gets more text.
      - &scarce
        pair: ne-en
        condition: disjoint
        corpus: interface
        extra_target: manuals
        dictionary: extracted
        low_resource: true
      - {<<: *scarce, pair: si-en}
