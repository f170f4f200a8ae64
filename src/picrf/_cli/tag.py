from pathlib import Path
from typing import Annotated

import typer

from picrf._cli.flags import ModelPath, Threads, with_flags
from picrf._notes.inputs import Notes
from picrf._notes.options import NoteOptions
from picrf._notes.outputs import OUTPUT_FORMATS, Output
from picrf._progress import log


@with_flags
def tag(
    model: ModelPath,
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Files or folders of notes, or - for a pipe."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Where to write. By default, print."),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help=f"One of {', '.join(OUTPUT_FORMATS)}. By default the suffix of OUT, or jsonl.",
        ),
    ] = None,
    *,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave the notes out of JSON Lines.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(help="Drop entities whose confidence is under this.")
    ] = None,
    readings: Annotated[
        int | None,
        typer.Option(metavar="N", help="Add each note's N most probable taggings to JSON Lines."),
    ] = None,
    set_aside: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="List bad records here and go on, instead of stopping."),
    ] = None,
    threads: Threads = None,
    reading: NoteOptions,
) -> None:
    """Find the entities in notes. If a run with -o is cut short, the same command resumes it."""
    target = None if output == Path("-") else output
    format = Output.choose(target, to, with_text=not no_text, readings=readings)
    written = [path for path in (target, set_aside) if path]
    notes = Notes(inputs, reading, written, model)

    from picrf._notes.job import Job

    counts = Job(model, notes, format, threshold, threads).run(target, set_aside)
    if counts.resumed:
        log.info(f"Resumed after {_some(counts.resumed, 'note', 'notes')} of an earlier run.")
    log.info(
        f"Read {_some(counts.read, 'note', 'notes')}: {counts.tagged:,} tagged, "
        f"{counts.empty:,} empty, {counts.set_aside:,} set aside. "
        f"Found {_some(counts.entities, 'entity', 'entities')}."
    )


def _some(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
