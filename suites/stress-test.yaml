# The protocol of Marchisio, Duh and Koehn (2020), "When Does Unsupervised Machine Translation Work?"
name: stress-test
description: Dissimilar languages, dissimilar domains, diverse datasets and true low-resource pairs.

tiers:
  small:
    baselines: [copy, pbsmt]

    corpora:
      manuals: {use: debian/manuals}  # in place of the paper's UN corpus
      catalogue: {use: debian/catalogue}  # News Crawl
      games: {use: debian/games}  # Common Crawl
      interface: {use: debian/interface, held_out: {test: 500, dev: 250}}

    cells:
      # All fr and ru cells have the same main test, like newstest in the paper, so their scores compare.
      - &scored
        pair: fr-en
        condition: supervised
        corpus: manuals
        test: [manuals, catalogue, games]
        dictionary: extracted
      - {<<: *scored, pair: fr-en, condition: parallel, corpus: manuals}
      - {<<: *scored, pair: fr-en, condition: disjoint, corpus: manuals}
      - {<<: *scored, pair: fr-en, condition: different-domain, corpus: manuals, target_corpus: games}
      - {<<: *scored, pair: fr-en, condition: disjoint, corpus: catalogue}
      - {<<: *scored, pair: fr-en, condition: disjoint, corpus: games}

      - {<<: *scored, pair: ru-en, condition: supervised, corpus: manuals}
      - {<<: *scored, pair: ru-en, condition: parallel, corpus: manuals}
      - {<<: *scored, pair: ru-en, condition: disjoint, corpus: manuals}
      - {<<: *scored, pair: ru-en, condition: different-domain, corpus: manuals, target_corpus: games}
      - {<<: *scored, pair: ru-en, condition: disjoint, corpus: catalogue}
      - {<<: *scored, pair: ru-en, condition: disjoint, corpus: games}

      # English text is plentiful for a real low-resource pair, so the English side gets more.
      - &scarce
        pair: ne-en
        condition: disjoint
        corpus: interface
        extra_target: manuals
        dictionary: extracted
        low_resource: true
      - {<<: *scarce, pair: si-en}

  # Sections 6.1 to 6.6. docs/suites.md lists the departures.
  paper:
    baselines: [copy, transformer]
    lexicon_reruns: 10
    timeout: 90d

    corpora:
      un: {use: published/un, skip_lines: 10_000, deduplicate: false}
      news-crawl: {use: published/news-crawl, max_tokens: 100_000_000}
      common-crawl:
        use: published/common-crawl
        max_tokens: {en: 291_000_000, fr: 100_000_000, ru: 100_000_000}
      wikipedia: {use: published/wikipedia}

    tests:
      newstest2012: {sacrebleu: wmt12, credit: &wmt "The news tests of the Conference on Machine Translation, for research use."}
      newstest2013: {sacrebleu: wmt13, credit: *wmt}
      newstest2014: {sacrebleu: wmt14, credit: *wmt}
      newstest2017: {sacrebleu: wmt17, credit: *wmt}
      newstest2018: {sacrebleu: wmt18, credit: *wmt}
      newstest2019: {sacrebleu: wmt19, credit: *wmt}
      flores-ne:
        credit: &flores-credit FLoRes v1 (Guzmán et al. 2019). CC BY-SA 4.0.
        files:
          ne: &flores
            url: https://github.com/facebookresearch/flores/raw/a6c830c6e1051fb4ac1a44b32358f00463f332bd/previous_releases/floresv1/data/wikipedia_en_ne_si_test_sets.tgz
            sha256: 7a0245bb29fd03b46a1129831c183dfba0efc8452a9739d962759f25141aa648
            size: 1542781
            member: wikipedia.devtest.ne-en.ne
          en: {<<: *flores, member: wikipedia.devtest.ne-en.en}
      flores-ne-dev:
        credit: *flores-credit
        files:
          ne: {<<: *flores, member: wikipedia.dev.ne-en.ne}
          en: {<<: *flores, member: wikipedia.dev.ne-en.en}
      flores-si:
        credit: *flores-credit
        files:
          si: {<<: *flores, member: wikipedia.devtest.si-en.si}
          en: {<<: *flores, member: wikipedia.devtest.si-en.en}
      flores-si-dev:
        credit: *flores-credit
        files:
          si: {<<: *flores, member: wikipedia.dev.si-en.si}
          en: {<<: *flores, member: wikipedia.dev.si-en.en}

    cells:
      - &french
        pair: fr-en
        condition: supervised
        corpus: un
        test: newstest2014
        dev: [newstest2013, newstest2012]
        dictionary: {extracted_from: wikipedia}
      - {<<: *french, condition: parallel}
      - {<<: *french, condition: disjoint}
      - {<<: *french, condition: different-domain, target_corpus: common-crawl}
      - {<<: *french, condition: monolingual, corpus: news-crawl}
      - {<<: *french, condition: monolingual, corpus: common-crawl, max_tokens: &english {en: 100_000_000}}

      - &russian {<<: *french, pair: ru-en, test: newstest2019, dev: [newstest2018, newstest2017]}
      - {<<: *russian, condition: parallel}
      - {<<: *russian, condition: disjoint}
      - {<<: *russian, condition: different-domain, target_corpus: common-crawl}
      - {<<: *russian, condition: monolingual, corpus: news-crawl}
      - {<<: *russian, condition: monolingual, corpus: common-crawl, max_tokens: *english}

      - &nepali
        pair: ne-en
        condition: monolingual
        corpus: common-crawl
        max_tokens: *english
        test: flores-ne
        dev: flores-ne-dev
        low_resource: true
      - {<<: *nepali, pair: si-en, test: flores-si, dev: flores-si-dev}
