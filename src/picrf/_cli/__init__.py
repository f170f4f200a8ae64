"""The command line. Each command is a module of this package with a function of the same name.

Commands import NumPy, Numba and other heavy packages inside their functions, to start quickly.
"""

import atexit
import gc
import io
import logging
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from picrf._errors import PicrfError
from picrf._progress import log
from picrf._version import __version__

COMMANDS = (
    "demo",
    "train",
    "assemble",
    "tag",
    "evaluate",
    "score",
    "compare",
    "inspect",
    "check",
    "convert",
    "serve",
)


def main() -> None:
    # Python's last collections would walk all of Numba's objects, only to free them before exit.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    try:
        _application(sys.argv[1:])(prog_name="picrf")
    except PicrfError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        sys.exit(f"error: {error.filename or 'input or output failed'}: {error.strerror}.")
    except MemoryError:
        sys.exit("error: out of memory. Use less data, fewer types or fewer threads.")
    except Exception as error:
        # An exception's own words may quote a note, so only its kind and place are shown.
        frames = traceback.extract_tb(error.__traceback__)[-4:]
        places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        sys.exit(f"error: a fault in picrf ({type(error).__name__} at {places}). Please report it.")


def _application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    application.callback()(_picrf)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        application.command(name)(getattr(import_module(f"picrf._cli.{name}"), name))
    return application


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"picrf {__version__}")
        raise typer.Exit


def _picrf(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find symptoms, tests, diagnoses, drugs and procedures in clinical notes."""


class _Messages(logging.Handler):
    """Prints to whatever standard error is now, so that lines stay above a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)
