"""The feature templates and dictionaries that a training's options ask for."""

from pathlib import Path

from picrf._errors import PicrfError
from picrf._features import crfpp
from picrf._features.dictionary import read_dictionaries
from picrf._features.extraction import Extractor
from picrf._features.templates import dictionary_templates, feature_set
from picrf._stages.training import Training
from picrf._text.tokens import given_tokens


def extractor_for(training: Training) -> Extractor:
    options, given = training.options, [given_tokens(d) for d in training.documents]
    columns = 0
    if options.features == "columns":
        widths = {len(rows.columns) if rows else 0 for rows in given}
        if len(widths) > 1 or min(widths) < 2:
            asked = "--template" if options.template else "--features columns"
            raise PicrfError(
                f"{asked} needs column files, all with the same columns. "
                "For other corpora, use the features clinical, set1 or set2."
            )
        columns = widths.pop() - 1
    # An older model's features name its dictionaries by number, so those stay the first.
    inherited = training.older.emitter.extractor.dictionaries if training.older else []
    dictionaries = inherited + read_dictionaries(options.dictionary, training.tokens)
    paths = [options.start_from or ""] * len(inherited) + list(options.dictionary)
    training.choose(dictionary=tuple(f"{n}:{Path(path).name}" for n, path in enumerate(paths, 1)))
    if options.template:
        templates = crfpp.read_templates(options.template, columns)
        templates += dictionary_templates(len(dictionaries))
        training.choose(template=Path(options.template).name)
    else:
        spacing = all(rows is None or rows.characters for rows in given)
        templates = feature_set(
            options.features, spacing=spacing, columns=columns, dictionaries=len(dictionaries)
        )
    return Extractor(templates, dictionaries)
