name: smoke
description: A slice of one corpus that takes a system through every stage in minutes. Not for reporting.
baselines: [copy, pbsmt]

corpora:
  manuals: {use: debian/manuals, held_out: {test: 200, dev: 100, prose: true, per_document: 4}}

cells:
  - {pair: fr-en, condition: supervised, corpus: manuals, max_lines: 4000}
  - {pair: fr-en, condition: parallel, corpus: manuals, max_lines: 4000, dictionary: extracted}
  - {pair: fr-en, condition: disjoint, corpus: manuals, max_lines: 4000, dictionary: extracted}
