"""XML, with no entity expanded and nothing fetched."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from picrf import _limits
from picrf._formats.source import LINE, LINE_CHARACTERS, Source


def elements(source: Source, chunks: Iterable[str]) -> Iterator[Element]:
    """Each element as it closes, so the root comes last.

    The parser is given text, and so ignores the encoding that a file declares.
    """
    builder = _Builder(source)
    try:
        for text in _batches(chunks, builder):
            builder.parser.feed(text)
            yield from builder.closed
            builder.closed.clear()
        builder.parser.close()
        yield from builder.closed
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


class _Builder(TreeBuilder):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source
        self.parser = DefusedXMLParser(target=self)
        self.closed: list[Element] = []
        self.unparsed = 0
        """How many characters have come since an element last began."""
        self._expat = self.parser.parser
        self._expat.specified_attributes = True  # A default would be copied into every element.
        self._depth = 0

    def start(self, tag: str, attributes: dict[str, Any], /) -> Element:
        line = self._expat.CurrentLineNumber
        self._depth += 1
        self.unparsed = 0
        if self._depth > _limits.NESTING:
            message = f"is nested more than {_limits.NESTING} deep, which is the limit. Flatten it."
            raise self.source.error(message, line)
        return super().start(tag, {**attributes, LINE: line})

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        self.closed.append(super().end(tag))
        return self.closed[-1]


def _batches(chunks: Iterable[str], builder: _Builder) -> Iterator[str]:
    """Expat parses an unfinished tag anew with each piece, so pieces grow while one lasts."""
    waiting: list[str] = []
    size = 0
    for chunk in chunks:
        waiting.append(chunk)
        size += len(chunk)
        if size >= builder.unparsed:
            builder.unparsed += size
            yield "".join(waiting)
            waiting, size = [], 0
            if builder.unparsed > LINE_CHARACTERS:
                raise builder.source.error(
                    f"has an element of over {LINE_CHARACTERS:,} characters, the limit. Split it."
                )
    yield "".join(waiting)
