"""What `picrf tag` does around the model: notes through it, and their entities out.

`job` streams notes through a model, a chunk at a time, and keeps a `journal` from which a killed
run resumes.

Notes and entities stay in columns all the way. A `tagged.Tagged` chunk offers them as `strings`,
of which `json_lines`, `entity_tables` and `omop` make their rows without holding the GIL.
"""
