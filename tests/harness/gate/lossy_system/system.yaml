name: lossy
description: Deciphers the tests' made-up language, and gets a share of the words wrong.
supervision: none
train: "{python} -S lossy.py {params} {model} {seed}"
translate: "{python} -S lossy.py {params} {model} {input} {output}"
params:
  errors: 0.1
  copy_seeds: []
  crash_seeds: []
