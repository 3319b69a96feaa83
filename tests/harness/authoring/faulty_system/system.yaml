name: faulty
description: Copies its input, with the faults that its parameter names.
supervision: none
train: "{python} -S faulty.py train {params} {model} {until} {cache} {src} {seed}"
translate: "{python} -S faulty.py translate {params} {model} {stage} {input} {output}"
lexicon: "{python} -S faulty.py lexicon {params} {model} {stage} {input} {output}"
params:
  faults: [none]
presets:
  small: {}
  broken: {faults: [train-exits]}
preset_tokens:
  small: [1000000, 9000000]
