"""The XML of WMT's test sets since 2021."""

from collections.abc import Iterator
from typing import IO

from lxml import etree

from umtbench.common.errors import InputError
from umtbench.sources.formats.request import Request, Segment
from umtbench.sources.formats.wmt import Kind, TestSetBuilder, Version
from umtbench.sources.formats.xml_units import SAFE_PARSING, local_name

_NAME_ATTRIBUTES: dict[Kind, str] = {"src": "", "ref": "translator", "hyp": "system"}


def read_wmt_xml(stream: IO[bytes], request: Request) -> Iterator[Segment]:
    try:
        root = etree.parse(stream, etree.XMLParser(**SAFE_PARSING)).getroot()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{request.name} is not valid XML: {error.msg}") from None
    if (name := local_name(root)) != "dataset":
        raise InputError(
            f"{request.name} is XML with the root <{name}>, and not WMT's <dataset>; give only its "
            "sentences, or set `format` to the file's own, or to `text` to read it as it is"
        )
    builder = TestSetBuilder(request)
    for document in root.iter("{*}doc"):
        # As in sacreBLEU and the official scores, the documents of test suites do not count.
        is_scored = document.get("testsuite") is None
        for kind, attribute in _NAME_ATTRIBUTES.items():
            for number, text in enumerate(document.iterfind(f"{{*}}{kind}")):
                name = (attribute and text.get(attribute)) or (str(number + 1) if number else "")
                version = Version(kind, name, text.get("lang") or text.get("language"))
                for segment in text.iter("{*}seg"):
                    content = etree.tostring(segment, method="text", encoding=str, with_tail=False)
                    line = request.one_line(content.strip(), f"line {segment.sourceline}")
                    builder.add(version, document.get("id"), segment.get("id", ""), line, is_scored=is_scored)
    return builder.segments()
