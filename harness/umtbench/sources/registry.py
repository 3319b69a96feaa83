"""The kinds of corpus source. To add one, write a subclass of `CorpusSource` and list it here."""

from pkgutil import resolve_name

from pydantic import ValidationInfo

from umtbench.common.names import unknown
from umtbench.sources.interface import CorpusSource

# The key that selects a kind in a suite file, and its class, which has a field of that name.
SOURCES = {
    "files": "umtbench.sources.files:FilesSource",
    "debian": "umtbench.sources.debian.source:DebianSource",
}


def parse_source(entry: object, info: ValidationInfo) -> CorpusSource:
    """Check an entry under a suite's `corpora` with the class that its keys select."""
    if not isinstance(entry, dict):
        raise ValueError("expected a mapping of `key: value`")
    # An empty key selects nothing, so `debian: null` can remove the source of a bundled corpus.
    entry = {key: value for key, value in entry.items() if value or key not in SOURCES}
    kinds = [key for key in SOURCES if key in entry]
    if len(kinds) == 1:
        source_class: type[CorpusSource] = resolve_name(SOURCES[kinds[0]])
        return source_class.model_validate(entry, context=info.context)
    known_keys = {key for class_name in SOURCES.values() for key in resolve_name(class_name).model_fields}
    for key in entry:
        if key not in known_keys:
            raise ValueError(unknown("key", str(key), known_keys))
    raise ValueError(
        "give the text as `files: {LANGUAGE: FILE}`, or else name a bundled corpus; "
        f"a corpus needs exactly one of the keys {', '.join(SOURCES)}"
    )
