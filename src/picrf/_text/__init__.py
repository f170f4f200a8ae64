"""From a note's characters to its tokens and sentences."""

from picrf._text.tokens import Tokens, sentences, tokenize

__all__ = ["Tokens", "sentences", "tokenize"]
