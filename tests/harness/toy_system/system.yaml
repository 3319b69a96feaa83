name: toy
description: Deciphers the tests' made-up language, or misbehaves as its parameters say.
supervision: none
train: "{python} -S toy.py train {params} {model} {seed} {until} {stats} {cache} {threads} {src} {trg}"
translate: "{python} -S toy.py translate {params} {model} {stage} {input} {output} {src_lang}"
lexicon: "{python} -S toy.py lexicon {params} {model} {stage} {input} {output} {src_lang}"
pass_env: [TOY_CALLS]
resumes: true
params:
  fault: ""
  stages: false
  collapse_seeds: []
  weight: 1
  beam: 5
  note: ""
translate_params: [beam]
presets:
  big: {weight: 7}
preset_tokens:
  big: [1000000, 9000000]
