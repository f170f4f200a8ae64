"""`picrf.patients`: from notes, or from their saved entities, to the researcher's table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from picrf._claims import CLAIMS
from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._files import StrPath, replacing
from picrf._guard import check_json_lines, refuse_overwriting
from picrf._io.dates import NOTE_DATE, DateColumn
from picrf._io.notes.batch import Batch
from picrf._io.notes.files import Notes, check_exists
from picrf._io.notes.readers import OwnOutputError
from picrf._job.chunks import SetAside, chunks_of
from picrf._job.cores import cores_for
from picrf._job.repeats import Repeats
from picrf._model import Model, load, pipeline_of
from picrf._outputs.tables import table_writer
from picrf._outputs.writer import scratch_folder
from picrf._patients.answers import Answers, database
from picrf._patients.mentions import Found, tagged_now
from picrf._patients.options import PatientOptions
from picrf._patients.saved import lists_every_note, read_saved
from picrf._patients.subjects import Subject, subjects_of
from picrf._progress import log, progress

_DOCUMENTS_AT_ONCE = 256


def patients(
    model: Model | StrPath,
    *inputs: StrPath | Iterable[Document],
    about: str | Iterable[str],
    output: StrPath | None = None,
    mentions: StrPath | None = None,
    tagged: bool = False,
    threshold: float | None = None,
    set_aside: StrPath | None = None,
    threads: int | None = None,
    **reading: Any,
) -> pa.Table:
    """One row for each patient, with columns for each name of `about`, as an Arrow table.

    `inputs` are files and folders of notes, or `Document`s whose `meta` has the patient and the
    date. The keywords are the flags of `picrf patients`, such as `patient_column`.
    """
    options, threads = PatientOptions.of(**reading), cores_for(threads)
    paths = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
    documents = [each for each in inputs if not isinstance(each, str | os.PathLike)]
    if tagged and documents:
        raise PicrfError("tagged=True reads the files that `picrf tag` wrote. Give their paths.")
    table_path, mentions_path, aside_path = (
        Path(p) if p else None for p in (output, mentions, set_aside)
    )
    written = [path for path in (table_path, mentions_path, aside_path) if path]
    read = paths if isinstance(model, Model) else [model, *paths]

    with ExitStack() as opened:
        opened.callback(CLAIMS.clear)
        refuse_overwriting(written, read, writer="patients", passed_over=True)
        check_json_lines(aside_path, "--set-aside")
        writers = {path: table_writer(path) for path in (table_path, mentions_path) if path}
        model = _checked(model if isinstance(model, Model) else load(model), threshold)
        subjects, column = subjects_of(about, model), options.patient_column
        files = {path: opened.enter_context(replacing(path)) for path in written}
        if tagged:
            found = _saved(paths, subjects, column, threshold or 0.0)
        else:
            aside = SetAside(files[aside_path] if aside_path else None)
            of_files = _of_files(Notes(paths, options, written), model, aside)
            batches = _counted(chain(of_files, *(_batched(d, options) for d in documents)))
            found = tagged_now(batches, model, subjects, column, threshold or 0.0, threads)
        folder = (
            opened.enter_context(scratch_folder(files[written[0]], "groups")) if files else None
        )
        answers = Answers(opened.enter_context(database(folder, threads)), subjects, found)
        answers.report()
        table = answers.by_patient(column, not tagged or all(map(lists_every_note, paths)))
        if table_path:
            rows = table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]
            writers[table_path](rows, files[table_path], "patients")
        if mentions_path:
            writers[mentions_path](answers.mentions(column), files[mentions_path], "mentions")
    return table


def _checked(model: Model, threshold: float | None) -> Model:
    model.tag_many([], threshold=threshold)
    if "current" not in model.gives:
        raise PicrfError(
            "The model cannot tell what is denied or has ended. Give it the built-in stages with: "
            "picrf assemble MODEL -o NEW"
        )
    return model


def _saved(
    paths: Sequence[Path], subjects: Sequence[Subject], patient_column: str, threshold: float
) -> Iterator[Found]:
    for number, path in enumerate(paths, 1):
        check_exists(path, f"INPUT {number}")
        yield from read_saved(path, subjects, patient_column, threshold)
    if not all(map(lists_every_note, paths)):
        log.warning(
            "A saved table lacks the notes without entities, so `notes` is empty, and a "
            "patient with no entity has no row. Saved JSON Lines has every note."
        )


def _of_files(notes: Notes, model: Model, aside: SetAside) -> Iterator[Batch]:
    pipeline, count = pipeline_of(model), 0
    records = notes.read(pipeline.options.keep_tokens, dated=True)
    try:
        with progress("Tagging", notes.size or None) as update:
            for batch in chunks_of(records, pipeline.batch_characters, aside):
                yield batch
                update(notes.done, f"{(count := count + len(batch)):,} notes")
    except OwnOutputError as error:
        raise PicrfError(f"{error} To answer from those entities, give --tagged.") from None
    if aside.count:
        log.warning(f"Bad records that are set aside: {aside.count:,}.")


def _batched(documents: Iterable[Document], options: PatientOptions) -> Iterator[Batch]:
    documents, date_column = iter(documents), options.date_column or NOTE_DATE
    dates = DateColumn(options.date_order)
    while some := list(islice(documents, _DOCUMENTS_AT_ONCE)):
        if not all(isinstance(each, Document) for each in some):
            raise PicrfError("patients takes paths, or picrf.Document objects with a meta.")
        days = dates.in_iso([each.meta.get(date_column) for each in some])
        metas: list[Any] = [{**d.meta, NOTE_DATE: day} for d, day in zip(some, days, strict=True)]
        yield Batch([d.id for d in some], [d.text for d in some], metas, [d.tokens for d in some])


def _counted(batches: Iterable[Batch]) -> Iterator[Batch]:
    """An answer names its note by its id, so ids that repeat are reported."""
    repeats = Repeats()
    for batch in batches:
        repeats.add(batch.ids)
        yield batch
    repeats.warn()
