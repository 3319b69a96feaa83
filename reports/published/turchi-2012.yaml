# The claims in the paper's text, in our words and with the paper's numbers. None was measured with umtbench.
# The report shows each claim next to one finding of one sweep. `sweep` names the sweep, and `figure` the finding.
citation: >-
  The claims are those of Turchi, De Bie, Goutte and Cristianini (2012), in our words. They trained Moses and Portage
  on 1.2 to 22.5 million sentence pairs.

suites:
  learning-curve:
    - {sweep: size, figure: slope, claim: Each doubling of the data adds about the same BLEU.}
    - {sweep: size, figure: shape, claim: "The curve is a logarithm, or rises slightly more slowly."}
    - {sweep: size, figure: unknown, claim: The share of unknown words falls as the data grows.}
  tm-vs-lm:
    - {sweep: sizes, figure: tm, claim: Doubling the translation model's data adds 1.8 to 1.9 BLEU.}
    - {sweep: sizes, figure: lm, claim: Doubling the language model's data adds 1.3 to 1.5 BLEU.}
    - {sweep: sizes, figure: error, claim: "The logarithms of the two sizes predict BLEU with a small error."}
  phrase-length:
    - {sweep: length, figure: plateau, claim: Phrases of more than 4 words bring no significant gain on the test.}
    - {sweep: length, figure: training_bleu, claim: "On training text, BLEU keeps rising with the maximum phrase length."}
    - {sweep: length, figure: peak, claim: The most common lengths in the phrase table are 4 and 5 words.}
    - {sweep: length, figure: used, claim: 98% of the phrases used on the test have 5 words or fewer.}
    - {sweep: trained-on-test, figure: bleu, claim: A model that was trained with the test set does far better.}
  unlearning:
    - {sweep: noise, figure: bleu, claim: BLEU falls slowly when each probability gets noise in proportion to its value.}
    - {sweep: lm-swaps, figure: bleu, claim: Swapping numbers does much less harm in the language model than in the phrase table.}
    - {sweep: table-swaps, figure: bleu, claim: Swapping numbers does much more harm in the phrase table than in the language model.}
    - {sweep: phrase-swaps, figure: bleu, claim: "When phrases are swapped, the decoder can use other entries, so BLEU falls more slowly."}
  dev-size:
    - {sweep: size, figure: plateau, claim: "BLEU does not change significantly beyond 2,000 tuning pairs."}
    - {sweep: size, figure: tuning_seconds, claim: Tuning time in seconds grows roughly in proportion to the number of tuning pairs.}
  test-size:
    - {sweep: size, figure: difference, claim: "Two tests of 2,000 lines can differ by 1.9 BLEU only because of the choice of sentences."}
    - {sweep: size, figure: correlation, claim: "BLEU, NIST, METEOR and TER correlate strongly."}
