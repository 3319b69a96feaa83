# Corpora from the translations that Debian 12 ships; docs/corpora.md explains each key.
#
# Security updates rebuild a package without changing its text, so `sha256` pins the extracted text and not
# the files. `version` is the one that the pins were taken from; any version with the same text will do.

manuals:
  domain: manuals
  parallel: true
  credit: LibreOffice help, by the LibreOffice contributors and Oracle and/or its affiliates. MPL-2.0.
  debian:
    release: bookworm
    translations: {fr: Latin, ru: Cyrillic}
    locales: {en: en-US}
    parts:
      - format: libreoffice-help
        packages: ["libreoffice-help-{locale}"]
        version: 7.4.7-1+deb12u14
        members: usr/share/libreoffice/help/{locale}/text/*.html

catalogue:
  domain: catalogue
  parallel: true
  credit: >-
    Debian's package descriptions, by the packages' maintainers and the Debian Description Translation
    Project. The index files state no licence; each English description is part of a free package in main.
  debian:
    release: bookworm
    translations: {fr: Latin, ru: Cyrillic}
    parts:
      - format: descriptions
        index: main/i18n/Translation-{locale}

games:
  domain: games
  parallel: true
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

interface:
  domain: interface
  parallel: true
  credit: LibreOffice's interface, by the LibreOffice contributors and Oracle and/or its affiliates. MPL-2.0.
  debian:
    release: bookworm
    translations: {ne: Devanagari, si: Sinhala}
    parts:
      - format: libreoffice-messages
        packages: ["libreoffice-l10n-{locale}"]
        version: 7.4.7-1+deb12u14
        members: usr/lib/libreoffice/program/resource/{locale}/LC_MESSAGES/*.mo
