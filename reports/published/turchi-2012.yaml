# What the paper's prose claims, in our words and with its numbers. None of it was measured with umtbench.
# `sweep` and `figure` name what a run of the suite sets beside each.
citation: >-
  The claims are those of Turchi, De Bie, Goutte and Cristianini (2012), who trained Moses and Portage on 1.2 to
  22.5 million pairs.

suites:
  learning-curve:
    - {sweep: size, figure: slope, claim: Each doubling of the data adds about the same BLEU.}
    - {sweep: size, figure: shape, claim: "The curve is a logarithm, or rises slightly more slowly."}
    - {sweep: size, figure: unknown, claim: The share of unknown words falls as the data grows.}
  tm-vs-lm:
    - {sweep: sizes, figure: tm, claim: Doubling the translation model's data adds 1.8 to 1.9 BLEU.}
    - {sweep: sizes, figure: lm, claim: Doubling the language model's data adds 1.3 to 1.5 BLEU.}
    - {sweep: sizes, figure: error, claim: "The two logarithms predict BLEU well, with a small error."}
  phrase-length:
    - {sweep: length, figure: plateau, claim: Phrases of more than 4 words bring no significant gain on the test.}
    - {sweep: length, figure: training_bleu, claim: "On training text, BLEU goes on rising with the length."}
    - {sweep: length, figure: peak, claim: The table has most entries of 4 and 5 words.}
    - {sweep: length, figure: used, claim: 98% of the phrases used on the test have 5 words or fewer.}
    - {sweep: trained-on-test, figure: bleu, claim: A model that was trained with the test set does far better.}
  unlearning:
    - {sweep: noise, figure: bleu, claim: BLEU declines gently under noise in proportion to each probability.}
    - {sweep: lm-swaps, figure: bleu, claim: Swapping numbers does much less harm in the language model than in the table.}
    - {sweep: table-swaps, figure: bleu, claim: Swapping numbers does much more harm in the table than in the language model.}
    - {sweep: phrase-swaps, figure: bleu, claim: "Other entries stand in for a swapped phrase, which slows the decline."}
  dev-size:
    - {sweep: size, figure: plateau, claim: "BLEU does not change significantly past 2,000 tuning pairs."}
    - {sweep: size, figure: tuning_seconds, claim: Tuning's seconds grow about in proportion to its pairs.}
  test-size:
    - {sweep: size, figure: difference, claim: "Two tests of 2,000 lines can differ by 1.9 BLEU through the choice of sentences."}
    - {sweep: size, figure: correlation, claim: "BLEU, NIST, METEOR and TER correlate strongly."}
