"""Qualifiers and sections from a table of cues, after ConText (Harkema et al., 2009).

`cues.tsv` holds the words, and `table` reads them. `units` cuts a note into cues, entities and
other words. `roles` settles what a cue does where it stands, and `headings` and `scopes` give each
entity the cues that reach it.

Saved models hold their own table, but depend on these rules. A change to them needs a new version
of the stage, with the old rules kept for the models that name the old one.
"""
