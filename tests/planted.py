"""Made-up notes with a rule that only the precursor model can learn."""

import random

from picrf import Document, Entity

CUES = {"symptom": "fever", "test": "scan", "diagnosis": "asthma", "drug": "aspirin"}
NEXT = {"symptom": "test", "test": "diagnosis", "diagnosis": "drug", "drug": "symptom"}
FILLERS = ["the", "was", "then", "with", "after", "noted", "again", "today", "and", "later"]


def planted_notes(count, seed=0):
    """A cue that gives its own type, 5 to 9 fillers, then `lesion`, whose type is the next."""
    chance = random.Random(seed)
    notes = []
    for number in range(count):
        kind = chance.choice(list(CUES))
        text = " ".join([CUES[kind], *chance.choices(FILLERS, k=chance.randint(5, 9)), "lesion"])
        cue, target = Entity(0, len(CUES[kind]), kind), Entity(len(text) - 6, len(text), NEXT[kind])
        notes.append(Document(f"note-{number}", text, [cue, target]))
    return notes
