name: respell
description: Replaces each word by the target word that is spelled most like it. A baseline that learns no translation.
supervision: none
depends: [umtkit]
base: umtkit
train: "{python} respell.py train {src} {trg} {model} {trg_lang}"
translate: "{python} respell.py translate {model} {input} {output} {params} {threads}"
lexicon: "{python} respell.py lexicon {model} {input} {output} {params} {threads}"

params:
  # 1 minus the edit distance divided by the longer word's length. At 0.5, half of the letters may differ.
  min_similarity: 0.5
translate_params: [min_similarity]
param_limits:
  min_similarity: {min: 0, max: 1}
