"""Two models that give more than spans: one with every stage, and one of term lists alone."""

import re
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import picrf
from picrf import Entity, Relation
from picrf._demo import training_notes

NOTE = (
    "가족력:\n당뇨\n\n현병력:\n복통으로 내원함. 발열 없음. 기침 있음.\n"
    "퇴원약: aspirin 100 mg, Keytruda 200 mg"
)
LISTS = {
    "always": "term,label,code\nKeytruda,medication,L01FF02\n당뇨,diagnosis,E14\n발열,symptom,\n",
    "never": "term\n기침\n",
    "codes": "term,code\n복통,R10.4\n발열,R50.9\naspirin,B01AC06\n",
}


def assembled(model, **lists):
    """Each list is given as its text."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in lists.items():
            Path(folder, f"{name}.csv").write_text(text, "utf-8")
        return picrf.assemble(model, **{name: Path(folder, f"{name}.csv") for name in lists})


@cache
def trained():
    """On the demo's notes, in which each dose is now related to its drug."""
    notes = [replace(n, entities=[*n.entities, *_doses(n)]) for n in training_notes()]
    return picrf.train(notes, attributes=["POLARITY"], relations=["DOSE_OF"], threads=1)


def _doses(note):
    for drug in note.entities:
        if drug.label == "medication" and (dose := re.match(r" \d+ m?g\b", note.text[drug.end :])):
            link = Relation("DOSE_OF", Entity(drug.start, drug.end, drug.label))
            yield Entity(drug.end + 1, drug.end + dose.end(), "dose", relations=(link,))


@cache
def every_stage():
    return assembled(trained(), **LISTS)


@cache
def lists_alone():
    return assembled(None, always=LISTS["always"])
