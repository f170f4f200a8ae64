import sys
from typing import Annotated

import typer

from picrf._cli.flags import AsJson, ModelPath
from picrf._errors import PicrfError


def inspect(
    model: ModelPath,
    text: Annotated[
        str | None,
        typer.Option(
            "--text",
            metavar="TEXT",
            help="Explain the entities of this text, or with - of standard input.",
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(metavar="N", help="How many features to show for each type or entity.")
    ] = 8,
    as_json: AsJson = False,
) -> None:
    """Show what a model has learned, or why it finds an entity."""
    import picrf
    from picrf._evaluation.inspection import inspect
    from picrf._reports.inspection import model_report, note_report
    from picrf._reports.output import deliver

    if top < 1:
        raise PicrfError(f"--top must be a whole number of 1 or more, not {top}.")
    result = inspect(picrf.load(model), top, _standard_input() if text == "-" else text)
    if result.entities is None:
        report = model_report(model.name, result)
    else:
        report = note_report(model.name, result.entities)
    deliver([report], result.to_dict(), as_json)


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode()
    except UnicodeDecodeError:
        raise PicrfError("Standard input is not UTF-8. Convert the text to UTF-8.") from None
