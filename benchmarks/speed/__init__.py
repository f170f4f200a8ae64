"""picrf's speed and memory beside CRFsuite's. docs/speed.md gives the method.

`rows` says what is compared. Each figure comes from a job: a function of `ours`, `theirs` or
`estimators` that `runner` calls in a fresh process.
"""
