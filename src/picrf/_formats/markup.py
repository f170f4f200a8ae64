"""XML, with no entity expanded and nothing fetched."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from picrf import _limits
from picrf._formats.source import Source


class _Chunks:
    """Decoded text as a file. Given text, the parser ignores the encoding that it declares."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = filter(None, chunks)

    def read(self, size: int) -> str:
        return next(self._chunks, "")


def elements(source: Source, chunks: Iterable[str]) -> Iterator[Element]:
    """Each element as it closes, so the root comes last."""
    depth = 0
    try:
        for event, element in iterparse(_Chunks(chunks), ("start", "end"), DefusedXMLParser()):
            depth += 1 if event == "start" else -1
            if depth > _limits.NESTING:
                raise source.error(
                    f"is nested more than {_limits.NESTING} deep, which is the limit. Flatten it."
                )
            if event == "end":
                yield element
    except DefusedXmlException:
        raise source.error(
            "declares XML entities, which are never expanded. Write their text in their place."
        ) from None
    except ParseError as error:
        line, column = error.position
        raise source.error(
            f"is not XML ({ErrorString(error.code)} at column {column + 1}). Correct the line, "
            "or export the file again.",
            line,
        ) from None
