"""What `picrf tag` does around the model: unannotated notes in, and their entities out.

`inputs` finds the files and picks a reader from `readers` or `tables`. `job` streams their notes
through a model into one of the `outputs`, and keeps a `journal` from which a killed run resumes.
"""
