"""The parameters of the search. Those of the prompt are in `umtkit.prompting`."""

from collections.abc import Mapping

from umtkit.settings import Settings


class ModelSettings(Settings):
    beams: int  # 0 is the model's own number
    max_tokens: int  # 0 is a limit for each line, by its length
    context: int  # 0 is the model's own
    batch: int
    precision: str
    chat_template: bool

    @staticmethod
    def read(params: Mapping[str, object]) -> "ModelSettings":
        return ModelSettings.model_validate({name: params[name] for name in ModelSettings.model_fields})
