name: chat
description: A model behind an OpenAI-compatible server, with a prompt that the cell's text can teach.
supervision: none
pretraining: parallel-or-unknown
network: true
secrets: [CHAT_KEY_*, OPENAI_API_KEY]
depends: [umtkit]
base: umtkit

preflight: "{python} chat_preflight.py {params} {starting}"
train: >-
  {python} -m umtkit.stages.teaching train --src {src} --trg {trg} --src_lang {src_lang} --trg_lang {trg_lang}
  --model {model} --params {params} --stats {stats} --threads {threads} --cache {cache} --scratch {scratch}
  --seed {seed}
# It takes no {seed}, so the seeds share their answers. If the system samples, the model holds the seed.
translate: >-
  {python} chat.py translate --model {model} --src_lang {src_lang} --trg_lang {trg_lang}
  --input {input} --output {output} --params {params} --stats {stats} --cache {cache}

params:
  # docs/chat.md explains these.
  url: ""
  model: ""
  temperature: 0.0
  max_tokens: 1024
  max_tokens_field: max_tokens
  extra: ""
  concurrency: 4
  request_timeout: 300.0
  retries: 6
  max_unanswered: 0.1

  # docs/prompts.md explains these.
  prompt: auto
  system_message: ""
  languages: []
  examples: 0
  words: 0

# Only these leave the requests as they are. Any other change gets its own cache of answers, so a rerun or a
# removal for one model or prompt does not touch the answers of another.
translate_params: [concurrency, request_timeout, retries, max_unanswered]
text_params: [examples, words]
seed_params: [temperature]

presets:
  taught: {examples: 4, words: 6}

param_limits:
  temperature: &not_negative {min: 0}
  max_tokens: {min: 1}
  max_tokens_field: {choices: [max_tokens, max_completion_tokens]}
  concurrency: {min: 1, max: 1000}
  request_timeout: {above: 0}
  retries: *not_negative
  max_unanswered: {min: 0, max: 1}
  examples: *not_negative
  words: *not_negative
