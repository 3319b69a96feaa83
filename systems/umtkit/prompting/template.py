"""The template from which each request to a model is made."""

from string import Formatter

from umtkit.errors import ToolkitError

AUTO = "auto"
"""The value of `prompt` that selects the template for the kind of model."""

FOR_CHAT = (
    "Translate this text from {source} into {target}. Reply with only the translation.\n"
    "These word translations may help: {words}\n"
    "{source}: {text}\n"
    "{target}:"
)
FOR_COMPLETION = "Word translations: {words}\n{source}: {text}\n{target}:"
FOR_SEQUENCE_TO_SEQUENCE = "Word translations: {words}.\ntranslate {source} to {target}: {text}"

LANGUAGE_FIELDS = frozenset({"source", "target"})
FIELDS = LANGUAGE_FIELDS | {"text", "words"}


class Template:
    """Text with fields such as `{text}`. A backslash and an `n` end a line, as they are typed in a shell."""

    def __init__(self, text: str, parameter: str, allowed: frozenset[str]) -> None:
        self._lines = [
            (line, _fields_in(line, parameter, allowed)) for line in text.replace("\\n", "\n").split("\n")
        ]
        self.fields = frozenset(field for _, fields in self._lines for field in fields)

    def fill(self, **values: str) -> str:
        """A line that is there only for `{words}` is left out if there are none."""
        return "\n".join(
            line.format(**values)
            for line, fields in self._lines
            if "words" not in fields or "text" in fields or values["words"]
        )


def _fields_in(line: str, parameter: str, allowed: frozenset[str]) -> set[str]:
    names = ", ".join(f"{{{name}}}" for name in sorted(allowed))
    remedy = f"its fields are {names}, and a literal brace is written twice"
    try:
        parts = [part[1:] for part in Formatter().parse(line)]
    except ValueError:
        raise ToolkitError(f"system.{parameter} has a brace with no partner; {remedy}") from None
    for name, form, conversion in parts:
        if name is not None and (name not in allowed or form or conversion):
            field = name + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "")
            raise ToolkitError(f"system.{parameter} has the unknown field {{{field}}}; {remedy}")
    return {name for name, _, _ in parts if name}
