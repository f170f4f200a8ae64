"""The few topics under which the tagger's and the reranker's many features are explained."""

from enum import Enum


class Topic(Enum):
    """Each value is the topic in plain words, with gaps for what the note has there."""

    WORDS = "{quote} itself"
    BEFORE = "what comes before it: {before}"
    AFTER = "what comes after it: {after}"
    ENTITY_BEFORE = "the entity before it: {previous}"
    ENTITY_AFTER = "the entity after it: {following}"
    LIST = "other likely entities near it, as in a list"
    HEADING = "the heading above it"
    MENTIONS = "its other mentions in the note"
    ABBREVIATION = "its abbreviation or long form in the note"
    DICTIONARY = "the dictionary that the model was trained with"
    COLUMNS = "the other columns of its rows"
    ENCODER = "the encoder's reading of the sentence"
    RIVALS = "other readings of these words, with another type or other edges"
    BASELINE = "the starting odds for its type and length"


Shares = dict[Topic, float]
"""A score in log odds, split among topics."""
