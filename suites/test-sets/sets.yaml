# The test sets that a suite names with `use:`. Their addresses have not been requested; see docs/corpora.md.
#
# `languages` names a table with a row for each language. `file` is that language's file, in which a name in
# braces stands for a column of its row. `aliases` holds the codes that CLDR does not map to the set's own.

flores200/devtest: &flores
  credit: FLORES-200 (NLLB Team et al. 2022). CC BY-SA 4.0.
  languages: flores200.tsv
  aliases: {ak: aka_Latn, tw: twi_Latn, ps: pbt_Arab, pus: pbt_Arab}
  file:
    <<: &archive
      url: https://dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz
      sha256: b8b0b76783024b85797e5cc75064eb83fc5288b41e9654dabc7be6ae944011f6
      size: 25585843
    member: "devtest/{language}.devtest"
  documents: {<<: *archive, member: metadata_devtest.tsv, column: URL, quoted: false}

flores200/dev:
  <<: *flores
  file: {<<: *archive, member: "dev/{language}.dev"}
  documents: {<<: *archive, member: metadata_dev.tsv, column: URL, quoted: false}

# The table leaves out ref-2.spa, which is a revision of ref.spa and not an independent reference.
ntrex:
  credit: >-
    NTREX-128 (Federmann, Kocmi and Xin 2022), translated from the English of newstest2019 (Barrault et al. 2019).
    Its Swiss German is by Aepli et al. (2023). CC BY-SA 4.0.
  languages: ntrex.tsv
  file:
    url: "https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/8561f6a622db9edad1217683e5c83daefd8bb2bf/{path}"
    sha256: "{sha256}"
    size: "{size}"
  documents:
    url: https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/8561f6a622db9edad1217683e5c83daefd8bb2bf/DOCUMENT_IDS.tsv
    sha256: 88a8b0ff1eae47e83f60dcde01075b8c87d75ced59ca09e0af1eb539958e05d5
    size: 30754
    column: 1
