"""The exception for a user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager


class PicrfError(ValueError):
    """Bad input or a bad option. The message names the place and the cure, never a note's text."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, to say how to install it when it is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PicrfError(
            f"{purpose} needs the package {error.name}. "
            f'Install it from the picrf folder with: pip install ".[{extra}]"'
        ) from None
