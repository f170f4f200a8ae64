"""What `picrf check` finds. `survey` gathers it from `spans` and `repeats`; `report` shows it."""
