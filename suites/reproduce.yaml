# Table 2 of Marchisio, Duh and Koehn (2020). docs/suites.md lists the departures.
name: reproduce
description: The setting of Artetxe et al. (2019), all of News Crawl 2007 to 2013, in both directions.
near_duplicates: keep  # as in the paper

tiers:
  paper:
    baselines: copy
    lexicon_reruns: 10
    timeout: 90d

    corpora:
      news-crawl: {use: published/news-crawl}
      wikipedia: {use: published/wikipedia}

    tests:
      newstest2013: {sacrebleu: wmt13, credit: &wmt "The news tests of the Conference on Machine Translation, for research use."}
      newstest2014: {sacrebleu: wmt14, credit: *wmt}

    cells:
      - &news
        pair: fr-en
        condition: monolingual
        corpus: news-crawl
        test: newstest2014
        dev: newstest2013
        dictionary: {extracted_from: wikipedia}
      - {<<: *news, pair: en-fr}
