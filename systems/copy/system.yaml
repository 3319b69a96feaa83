name: copy
description: Outputs the source unchanged. The floor that any system should beat.
supervision: none
base: umtkit
train: "{python} -S -c pass"  # There is nothing to learn.
translate: "{python} -S copy_source.py {input} {output}"
lexicon: "{python} -S copy_source.py {input} {output}"
