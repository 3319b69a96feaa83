name: misses
description: The number of a line's words that its reference lacks.
score: "{python} -S score.py {src} {hyp} {ref} {output}"
higher_is_better: false
decimals: 2
secrets: [TOY_CALLS]
