# Scripts without spaces, and a language that the stress test lacks. docs/measurements.md has the scores.
name: languages
corpora:
  manuals: {use: debian/manuals}
cells:
  - {pair: de-en, condition: supervised, corpus: manuals}
  - {pair: zh-en, condition: supervised, corpus: manuals}
  - {pair: en-zh, condition: supervised, corpus: manuals}
  - {pair: en-ja, condition: supervised, corpus: manuals}
  - {pair: km-en, condition: supervised, corpus: manuals}
