name: @NAME@
description: Learns a word table from spelling and context, and translates word by word.
supervision: none  # none | bitext: decides which cells it runs

# A command runs in this folder. It is split into words, then its placeholders are filled; no shell sees it.
train: sh system.sh train {src} {trg} {model} {params} {seed}
translate: sh system.sh translate {model} {input} {output}
lexicon: sh system.sh lexicon {model} {input} {output}  # Optional: it gives BLI.

# Commands read these from the JSON file {params}. Set one for a run as in system.rounds=1.
params:
  vocabulary: 1000  # How many of each language's most frequent words can enter the table.
  rounds: 6
