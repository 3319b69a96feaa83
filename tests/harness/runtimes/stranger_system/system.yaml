name: stranger
description: Deciphers the tests' made-up language, inspects its container, or misbehaves.
supervision: none
train: "{python} -S stranger.py train {params} {model} {stats} {device}"
translate: "{python} -S stranger.py translate {params} {model} {stats} {input} {output}"
resumes: true
params:
  act: ""
  path: ""
