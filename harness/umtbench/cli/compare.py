"""`bench compare`."""

import logging
from typing import Literal

from pydantic import Field

from umtbench.cli.output import paragraphs, show
from umtbench.common.tables import Table, one_line
from umtbench.compare.settings import CompareSettings

log = logging.getLogger(__name__)


class CompareKeys(CompareSettings):
    format: Literal["table", "json", "markdown", "latex"] = Field(
        "table", description="markdown and latex print only the tables."
    )


def compare(keys: CompareKeys) -> int:
    from umtbench.compare.run import compare_outputs

    result = compare_outputs(keys)
    if keys.format == "json":
        show(result.model_dump_json(indent=1))
    elif keys.format == "table":
        causes = [f"{number}. {cause.sentence}" for number, cause in enumerate(result.causes, 1)]
        blocks = [result.signatures, result.notes, [result.summary, *causes]]
        show(
            *map(Table.as_text, result.tables),
            *map(paragraphs, filter(None, blocks)),
        )
    else:
        show(*map(Table.as_latex if keys.format == "latex" else Table.as_markdown, result.tables))
        for note in result.notes:
            log.info("%s", one_line(note))
    log.info("page: %s", result.page)
    return 0
