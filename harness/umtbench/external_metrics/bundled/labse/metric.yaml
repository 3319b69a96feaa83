name: labse
title: LaBSE
description: The cosine of the embeddings of output and reference (sentence-transformers/LaBSE, or LABSE_MODEL)
score: >-
  {python} score_labse.py --hyp {hyp} --ref {ref} --output {output}
  --signature {signature} --threads {threads} --device {device}
decimals: 4
slow: true
requirements: requirements.txt
pass_env: [LABSE_MODEL]
secrets: [HF_TOKEN]
