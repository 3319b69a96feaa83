"""The prompt for each line, as chat messages or as plain text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtkit.errors import ToolkitError
from umtkit.prompting.languages import Language, name_in_prompt, read_overrides
from umtkit.prompting.material import Material
from umtkit.prompting.retrieval import Retriever
from umtkit.prompting.template import AUTO, FIELDS, FOR_CHAT, LANGUAGE_FIELDS, Template
from umtkit.settings import Settings
from umtkit.stats import count


class PromptSettings(Settings):
    prompt: str
    system_message: str
    examples: int
    words: int
    languages: tuple[str, ...]

    @staticmethod
    def read(params: Mapping[str, object]) -> "PromptSettings":
        """Read the parameters, and refuse a bad template. A system's preflight calls this."""
        settings = PromptSettings.model_validate({name: params[name] for name in PromptSettings.model_fields})
        settings.templates(FOR_CHAT)
        read_overrides(settings.languages)
        return settings

    def templates(self, default: str) -> tuple[Template, Template]:
        """The templates of a request and of the system message."""
        request = Template(default if self.prompt == AUTO else self.prompt, "prompt", FIELDS)
        if "text" not in request.fields:
            raise ToolkitError("system.prompt needs the field {text}, which is the line to translate")
        if self.words and "words" not in request.fields:
            raise ToolkitError("system.prompt has no field {words}; add it, or pass system.words=0")
        return request, Template(self.system_message, "system_message", LANGUAGE_FIELDS)


@dataclass(frozen=True)
class Prompt:
    system: str  # empty, if there is no system message
    examples: Sequence[tuple[str, str]]  # earlier requests with their answers; the most similar is last
    request: str
    words: int  # the number of word translations in `request`

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = [("system", self.system)] if self.system else []
        for request, answer in self.examples:
            turns += [("user", request), ("assistant", answer)]
        return [{"role": role, "content": content} for role, content in [*turns, ("user", self.request)]]

    @property
    def text(self) -> str:
        answered = [
            request + ("" if request[-1:].isspace() else " ") + answer for request, answer in self.examples
        ]
        return "\n\n".join(filter(None, [self.system, *answered, self.request]))


class Prompter:
    """Makes the prompts of one job. A prompt depends on its own line, and on no other line of the input."""

    def __init__(
        self,
        model: Path,
        params: Mapping[str, object],
        languages: tuple[str, str],
        default: str = FOR_CHAT,
        escape: Callable[[str], str] = str,
    ) -> None:
        """`default` is the template of `prompt: auto`. `escape` gets all text that is not a template's."""
        self._settings, self._escape = PromptSettings.read(params), escape
        self._request, self._system = self._settings.templates(default)
        self._retriever = Retriever(Material.load(model), Language.of(languages[0]).base)
        overrides = read_overrides(self._settings.languages)
        used = self._request.fields | self._system.fields
        self._names = {
            field: name_in_prompt(code, overrides) if field in used else code
            for field, code in zip(("source", "target"), languages, strict=True)
        }

    @property
    def names(self) -> tuple[str, str]:
        """What the prompts call the two languages."""
        return self._names["source"], self._names["target"]

    def __call__(self, line: str) -> Prompt:
        examples = [
            (self._request_for(source)[0], self._escape(target.strip()))
            for source, target in self._retriever.examples(line, self._settings.examples)
        ]
        return Prompt(self._system.fill(**self._names), examples, *self._request_for(line))

    def _request_for(self, line: str) -> tuple[str, int]:
        words = self._retriever.words(line, self._settings.words)
        listed = "; ".join(f"{word} = {translation}" for word, translation in words)
        text = self._escape(line.strip())
        return self._request.fill(text=text, words=self._escape(listed), **self._names), len(words)


def count_teaching(prompts: Iterable[Prompt]) -> None:
    """Record how many example pairs and word translations the prompts hold."""
    for prompt in prompts:
        count("examples_given", len(prompt.examples))
        count("words_given", prompt.words)
