"""Translation by a model behind an OpenAI-compatible server."""

from completions.answers import AnswerCache
from completions.asking import answer_all
from completions.figures import figures_of
from completions.settings import ChatSettings

from umtkit import files, stats
from umtkit.contract.job import JobArguments, run
from umtkit.errors import ToolkitError
from umtkit.prompting.material import stored_seed
from umtkit.prompting.prompts import Prompter, count_teaching
from umtkit.prompting.replies import Reply, read_replies


def translate(job: JobArguments) -> None:
    settings, seed = ChatSettings.read(job.params), stored_seed(job.model)
    prompter = Prompter(job.model, job.params, (job.src_lang, job.trg_lang))
    lines = [line.strip() for line in job.lines("input")]
    prompts = {line: prompter(line) for line in dict.fromkeys(lines) if line}
    count_teaching(prompts.values())

    bodies = {line: settings.body(prompt.messages, seed) for line, prompt in prompts.items()}
    answers = answer_all(bodies, AnswerCache(job.paths["cache"], settings.address.url, seed), settings)
    stats.merge(figures_of(answers, settings.model))

    replies = [Reply(answers[line].text, cut_off=answers[line].ending == "cut off") for line in prompts]
    translations = dict(zip(prompts, read_replies(list(prompts), replies, prompter.names), strict=True))
    if len(translations) > 1 and not any(translations.values()):
        raise ToolkitError(
            f"all {len(translations)} replies are empty; check the server's chat template and "
            "system.prompt, and pass rerun=true after a change to the server"
        )
    files.write_lines(job.paths["output"], [translations.get(line, "") for line in lines])


if __name__ == "__main__":
    run(translate=translate)
