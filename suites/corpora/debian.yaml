# Corpora from the translations that Debian 12 ships; docs/corpora.md explains each key.
#
# Security updates rebuild a package without changing its text, so `sha256` pins the extracted text and not
# the files. `version` is the one that the pins were taken from; any version with the same text will do.
#
# debian/NAME.tsv lists the other languages of each corpus: the script, the number of pairs, each part's name for
# the language, and the pin. A language with under 500 pairs has no pin, and is left out. So is a part with under 100.

manuals:
  domain: manuals
  parallel: true
  held_out: &held-out {test: 1000, dev: 300, prose: true, per_document: 4}
  about: {tokens: 500_000, download: 8MB}
  credit: LibreOffice help, by the LibreOffice contributors and Oracle and/or its affiliates. MPL-2.0.
  debian:
    release: bookworm
    translations: {fr: Latin, ru: Cyrillic}
    locales: {en: en-US}
    parts:
      - &libreoffice-help
        format: libreoffice-help
        packages: ["libreoffice-help-{locale}"]
        version: 7.4.7-1+deb12u14
        members: usr/share/libreoffice/help/{locale}/text/*.html
    snapshot: &snapshot https://snapshot.debian.org/archive/debian/20260801T000000Z
    sha256:
      en: 6f6726c8593f0b613c9799d6615f9465d03f6c603bdd9d8bf8df576ecfbe9d34
      fr: 80676f0b59a1038bd108da7df28ce80d1475549874ffe58829026e32e44eaf21
      ru: 1dd7edd133af999506ddee18e303c4797e87c6a2a80b9eeae724e657c07eb45a

more-manuals:
  domain: manuals
  parallel: true
  held_out: *held-out
  about: {tokens: 800_000, download: 210MB}
  credit: >-
    LibreOffice help, by the LibreOffice contributors and Oracle and/or its affiliates, MPL-2.0. The GIMP User Manual,
    by the GIMP Documentation Team, GFDL-1.2-or-later. The aptitude user's manual, by Daniel Burrows and translators,
    GPL-2.0-or-later. The Debian Installation Guide, by the Debian Installer team, GPL-2.0. The Debian Administrator's
    Handbook, by Raphaël Hertzog, Roland Mas and translators, GPL-2.0-or-later or CC BY-SA 3.0.
  debian:
    release: bookworm
    translations: {fr: Latin, ru: Cyrillic}
    locales: {en: en-US}
    parts:
      - *libreoffice-help
      - format: docbook-html
        packages: ["gimp-help-{locale}"]
        version: 2.10.34-2
        members: usr/share/gimp/2.0/help/{locale}/*.html
        locales: {en: en}
      - format: docbook-html
        packages: ["aptitude-doc-{locale}"]
        version: 0.8.13-5
        members: usr/share/doc/aptitude/html/{locale}/*.html
        locales: {en: en}
      - format: docbook-html
        packages: [installation-guide-amd64]
        version: 20230508+deb12u1
        members: usr/share/doc/installation-guide-amd64/{locale}/*.html
        locales: {en: en}
      - format: docbook-html
        packages: [debian-handbook]
        version: "11.20220922"
        members: usr/share/doc/debian-handbook/html/{locale}/*.html
        locales: {fr: fr-FR, ru: ru-RU}
    snapshot: *snapshot
    sha256:
      en: 68b9cb04e3eda8f80370c4389bc9641ee306d75a80947b6bce320dbf079f6503
      fr: db6ee377685597f0be5a9a0df1563729965b90bdb651b02f2a52fee0f6983e42
      ru: ed93ca9ae1c93bdb2fafaac7c56fd3a5862b9529af6431ff268c940b9929572c

catalogue:
  domain: catalogue
  parallel: true
  held_out: {<<: *held-out, test: 600, dev: 250}
  about: {tokens: 1_000_000, download: 9MB}
  credit: >-
    Debian's package descriptions, by the packages' maintainers and the Debian Description Translation
    Project. The index files state no licence; each English description is part of a free package in main.
  debian:
    release: bookworm
    translations: {fr: Latin, ru: Cyrillic}
    parts:
      - format: descriptions
        index: main/i18n/Translation-{locale}
    snapshot: *snapshot
    sha256:
      en: 98fad23bbcbee256d88964fe959090fb70450b6d89f7310903098607bcfee904
      fr: f6c200a499a248cf5b18b6fbf78faab0778241a3fc3d0facf2e34f40d3fc00b7
      ru: ae135c7c83ab6c1b8c86f2b57f8fca3c2fde5629905febd4088ba90934b3ba29

games:
  domain: games
  parallel: true
  held_out: {<<: *held-out, test: 600, dev: 250, per_document: 5}
  about: {tokens: 300_000, download: 151MB}
  credit: >-
    The Battle for Wesnoth's campaigns, by David White and the Wesnoth contributors, and Freeciv, by the
    Freeciv project. Both GPL-2.0-or-later.
  debian:
    release: bookworm
    translations: {fr: Latin, ru: Cyrillic}
    parts:
      - format: wesnoth-messages
        packages:
          - wesnoth-1.16-did
          - wesnoth-1.16-dm
          - wesnoth-1.16-dw
          - wesnoth-1.16-ei
          - wesnoth-1.16-httt
          - wesnoth-1.16-l
          - wesnoth-1.16-low
          - wesnoth-1.16-nr
          - wesnoth-1.16-sof
          - wesnoth-1.16-sota
          - wesnoth-1.16-sotbe
          - wesnoth-1.16-thot
          - wesnoth-1.16-trow
          - wesnoth-1.16-tsg
          - wesnoth-1.16-ttb
          - wesnoth-1.16-utbs
        version: 1.16.9-1
        members: usr/share/games/wesnoth/1.16/locale/{locale}/LC_MESSAGES/*.mo
        scenarios: ["*/campaigns/*.cfg", "*/campaigns/*.lua"]
      - format: freeciv-messages
        packages: [freeciv-data]
        version: 3.0.6-1+deb12u1
        members: usr/share/locale/{locale}/LC_MESSAGES/*.mo
    snapshot: *snapshot
    sha256:
      en: 9f60e3265ffc70e8df44f08de82e4bdf2f281048dc2d35d6e33e52fe8b888ea9
      fr: 74dd1e25d63a887887bd563a1a31aaf49d0f7b27239be9222d672ed8bf9ad762
      ru: e417341f11c6e69752fa2b686cd4621d15c6a839f14deaabfa26a0a5d09e642a

interface:
  domain: interface
  parallel: true
  held_out: {<<: *held-out, test: 300, dev: 150}
  about: {tokens: 40_000, download: 1MB}
  credit: LibreOffice's interface, by the LibreOffice contributors and Oracle and/or its affiliates. MPL-2.0.
  debian:
    release: bookworm
    translations: {ne: Devanagari, si: Sinhala}
    parts:
      - format: libreoffice-messages
        packages: ["libreoffice-l10n-{locale}"]
        version: 7.4.7-1+deb12u14
        members: usr/lib/libreoffice/program/resource/{locale}/LC_MESSAGES/*.mo
    snapshot: *snapshot
    sha256:
      en: 0fadcdf449479f97878ca06f39511245dc5ac546ca90c98baed4581d193c814b
      ne: f2200b7e079cc97347df3e90824fb97c71263fb851108a23d0bd791f415e5cb4
      si: ffc3d9c5fc4f41131eb20d2a3e6b332f832efc2802081b15bd3353770e2a11c7
