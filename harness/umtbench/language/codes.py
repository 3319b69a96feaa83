"""Language codes as people write them, such as de, deu, ger, deu_Latn and de-AT, and languages' names."""

import re

from babel.core import get_global


def subtags(code: str) -> list[str]:
    """The parts of a code in lower case, the language first."""
    return re.split("[-_.@]", code.strip().lower())


def base_language(code: str) -> str:
    """CLDR's code for the language, without a script or a region. An unknown code stays as it is."""
    language = subtags(code)[0]
    return subtags(get_global("language_aliases").get(language, language))[0]
