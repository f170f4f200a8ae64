"""Small corpora, written inline."""

import re

import picrf
from picrf._model import pipeline_of


def note(marked, name="note"):
    """A document from text such as `no [symptom fever]`."""
    text, entities = "", []
    for plain, label, words in re.findall(r"([^[]*)(?:\[(\S+) ([^]]*)])?", marked):
        text += plain
        if label:
            entities.append(picrf.Entity(len(text), len(text) + len(words), label))
            text += words
    return picrf.Document(name, text, entities)


def found(model, text):
    return [(entity.text, entity.label) for entity in model.tag(text)]


def feature_names(model):
    tagger = pipeline_of(model).stage("tagger")
    templates = tagger.emitter.extractor.templates
    return {tagger.names.name(n, templates) for n in range(len(tagger.names.parts))}
