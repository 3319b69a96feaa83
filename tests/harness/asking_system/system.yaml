name: asking
description: Pays for each line that it deciphers, as a client of a server does, and keeps the answers.
supervision: none
train: "{python} -S asking.py train {params} {model} {cache} {seed} {src} {trg}"
translate: "{python} -S asking.py translate {params} {model} {cache} {input} {output} {stats}"
pass_env: [TOY_CALLS]
params:
  taught: false
  samples: false
  right: 7
  stop_after: 1000
  pause: 0.0
translate_params: [stop_after, pause]
