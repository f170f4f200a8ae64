"""Filling the HTML templates. Whatever goes into them is escaped."""

from typing import Any, BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from picrf._version import __version__

_TEMPLATES = Environment(
    loader=PackageLoader("picrf._reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, file: BinaryIO, **values: Any) -> None:
    """Write the page piece by piece, so that it may be larger than memory."""
    stream = _TEMPLATES.get_template(template).stream(version=__version__, **values)
    stream.enable_buffering(200)
    stream.dump(file, encoding="utf-8", errors="replace")
