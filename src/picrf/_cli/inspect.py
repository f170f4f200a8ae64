import os
import sys
from typing import Annotated

import typer

from picrf._cli.flags import AsJson, ModelPath
from picrf._errors import PicrfError

_TOP = 8


def inspect(
    model: ModelPath,
    strays: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="--text TEXT")] = None,
    text: Annotated[
        str | None,
        typer.Option(
            "--text",
            metavar="TEXT",
            help="Explain the entities of this text, or with - of standard input.",
        ),
    ] = None,
    why_not: Annotated[
        str | None,
        typer.Option(metavar="PHRASE", help="Explain why this phrase of the text is no entity."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="Drop entities of lower confidence, as tag does."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help=f"How many of the CRF's features to show: by default {_TOP} for each type, "
            "and none for an entity.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a model has learned, why it finds an entity, or why not."""
    import picrf
    from picrf._evaluation.inspection import inspect
    from picrf._reports.inspection import miss_report, model_report, note_report
    from picrf._reports.output import deliver

    # Either may be a note's words, which the usual messages would repeat.
    if strays or not (model.suffix == ".picrf" or os.path.exists(model)):  # noqa: PTH110
        raise PicrfError("inspect takes one model's file. Give a note as --text, in quotes.")
    if top is not None and top < 1:
        raise PicrfError(f"--top must be a whole number of 1 or more, not {top}.")
    if text is None and (why_not is not None or threshold is not None):
        raise PicrfError("--why-not and --threshold are about a note. Give one with --text.")
    loaded, note = picrf.load(model), _standard_input() if text == "-" else text
    result = inspect(loaded, top or _TOP, note, phrase=why_not, threshold=threshold)
    if note and result.misses:
        reports = [miss_report(note, miss, top or 0) for miss in result.misses]
    elif result.entities is not None:
        reports = [note_report(model.name, result.entities, top or 0)]
    else:
        reports = [model_report(model.name, result)]
    deliver(reports, result.to_dict(), as_json)


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode()
    except UnicodeDecodeError:
        raise PicrfError("Standard input is not UTF-8. Convert the text to UTF-8.") from None
