name: comet
title: COMET
description: A trained estimate of quality from source, output and reference (Unbabel/wmt22-comet-da, or COMET_MODEL)
score: >-
  {python} score_comet.py --src {src} --hyp {hyp} --ref {ref} --output {output}
  --signature {signature} --threads {threads} --device {device}
decimals: 4
slow: true
requirements: requirements.txt
pass_env: [COMET_MODEL]
secrets: [HF_TOKEN]
