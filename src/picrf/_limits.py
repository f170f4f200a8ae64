"""Sizes past which input is refused. Each is well above real use; docs/limits.md lists them."""

NOTE_CHARACTERS = 10_000_000
TOKEN_CHARACTERS = 100_000
NESTING = 100
TYPES = 300
ATTRIBUTE_VALUES = 50
STATES = 20_000
EDGES = 1_000_000
MODEL_BYTES = 2 * 1024**3
