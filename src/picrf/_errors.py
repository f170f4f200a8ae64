"""The exception for a user's mistake."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class PicrfError(ValueError):
    """Bad input or a bad option. The message names the place and the cure, never a note's text."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, to say how to install it when it is missing."""
    try:
        yield
    except Exception as error:
        if not (package := failed_import(error)):
            raise
        state = (
            "" if isinstance(error, ModuleNotFoundError) else ", which is there but does not load"
        )
        raise PicrfError(
            f"{purpose} needs the package {package}{state}. "
            f'Install it from the picrf folder with: pip install ".[{extra}]"'
        ) from None


def failed_import(error: BaseException) -> str | None:
    """The package whose absence or breakage raised `error`, if that is what happened."""
    if isinstance(error, ModuleNotFoundError):
        modules = [error.name]
    else:
        frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        modules = [f.f_globals.get("__name__") for f in frames if f.f_code.co_name == "<module>"]
        modules += [error.name] if isinstance(error, ImportError) else []
    packages = (module.partition(".")[0] for module in modules if module)
    return next((name for name in packages if name not in ("picrf", "__main__")), None)
