# Quoted from Tables 2 to 5 and section 7.4. None of these figures was measured with umtbench.
citation: >-
  Marchisio, Duh and Koehn (2020), "When Does Unsupervised Machine Translation Work?". Each BLEU is from one run,
  on newstest2014 (French), newstest2019 (Russian) or FLoRes (Sinhala, Nepali). BLI is from 10 or 11 runs.

suites:
  reproduce:
    fr-en/monolingual/news-crawl:
      {bleu: 31.1, original: 33.2, bli: {min: 45.21, max: 46.92, mean: 46.06, deviation: 0.47}}
    en-fr/monolingual/news-crawl:
      {bleu: 32.8, original: 33.6, bli: {min: 33.08, max: 42.47, mean: 40.86, deviation: 2.5}}

  stress-test:
    fr-en/supervised/un: {bleu: 29.9}
    fr-en/parallel/un: {bleu: 27.6, bli: {min: 48.0, max: 50.2, mean: 49.09, deviation: 0.69}}
    fr-en/disjoint/un: {bleu: 27.0, bli: {min: 37.88, max: 39.09, mean: 38.47, deviation: 0.37}}
    fr-en/different-domain/un+common-crawl:
      {bleu: 3.9, bli: {min: 0.0, max: 17.27, mean: 7.97, deviation: 7.95, collapsed: 5, runs: 10}}
    fr-en/monolingual/news-crawl: {bleu: 28.2, bli: {min: 25.86, max: 28.1, mean: 26.97, deviation: 0.56}}
    fr-en/monolingual/common-crawl: {bleu: 22.4, bli: {min: 25.87, max: 27.6, mean: 26.9, deviation: 0.51}}

    ru-en/supervised/un: {bleu: 26.9}
    ru-en/parallel/un: {bleu: 23.7, bli: {min: 32.24, max: 34.04, mean: 32.95, deviation: 0.47}}
    ru-en/disjoint/un: {bleu: 21.2, bli: {min: 25.08, max: 26.96, mean: 25.79, deviation: 0.58}}
    ru-en/different-domain/un+common-crawl: {bleu: 0.7, bli: {min: 0.0, max: 0.1, mean: 0.01, deviation: 0.03}}
    ru-en/monolingual/news-crawl: {bleu: 16.1, bli: {min: 22.19, max: 23.77, mean: 23.1, deviation: 0.44}}
    ru-en/monolingual/common-crawl:
      {bleu: 13.8, bli: {min: 0.0, max: 24.69, mean: 12.61, deviation: 11.45, collapsed: 5, runs: 11}}

    si-en/monolingual/common-crawl: {bleu: 0.2}
    ne-en/monolingual/common-crawl: {bleu: 0.4}

# Each finding in our words, with the paper's own evidence. The percentages are computed from its Table 3.
findings:
  parallel: {claim: "On parallel text, unsupervised comes near supervised", evidence: "fr-en 92%, ru-en 88% of its BLEU"}
  disjoint: {claim: "Disjoint text costs little", evidence: "fr-en 98%, ru-en 89% of the parallel BLEU"}
  domains: {claim: "Different domains cost nearly everything", evidence: "fr-en 14%, ru-en 3% of the disjoint BLEU"}
  languages: {claim: "Dissimilar languages lose more", evidence: "disjoint: ru-en 5.7, fr-en 2.9 BLEU below supervised"}
  test-domain: {claim: "Text of the test's own domain trains best", evidence: "for fr-en; not for ru-en"}
  low-resource: {claim: "True low-resource pairs fail", evidence: "si-en 0.2, ne-en 0.4 BLEU"}
  stages: {claim: "Later stages improve on the first", evidence: "Figure 2"}
  seeds: {claim: "Some cells depend on the seed", evidence: "2 of 12 unstable"}
  lexicon: {claim: "A better lexicon gives better translations", evidence: "Figure 3"}
