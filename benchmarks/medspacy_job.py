"""Terms and qualifiers from a CSV of notes to a table, as a user of medspaCy would write it.

python -m benchmarks.medspacy_job TERMS.csv NOTES.csv OUT.csv
"""

import csv
import sys
from pathlib import Path

import medspacy
from medspacy.ner import TargetRule

QUALIFIERS = ("negated", "uncertain", "hypothetical", "historical", "family")


def main(terms: Path, notes: Path, table: Path) -> None:
    nlp = medspacy.load()
    with terms.open(encoding="utf-8", newline="") as file:
        rules = [TargetRule(row["term"], row["label"]) for row in csv.DictReader(file)]
    nlp.get_pipe("medspacy_target_matcher").add(rules)
    with (
        notes.open(encoding="utf-8", newline="") as file,
        table.open("w", encoding="utf-8", newline="") as out,
    ):
        writer = csv.writer(out)
        writer.writerow(["note_id", "start", "end", "label", "text", *QUALIFIERS])
        pairs = ((row["text"], row["id"]) for row in csv.DictReader(file))
        for doc, id in nlp.pipe(pairs, as_tuples=True):
            for span in doc.ents:
                flags = (span._.get(f"is_{name}") for name in QUALIFIERS)
                writer.writerow(
                    [id, span.start_char, span.end_char, span.label_, span.text, *flags]
                )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
