"""What `picrf check` finds.

`survey` gathers it from `spans`, `repeats` and `suspects`, and `report` shows it.
"""
