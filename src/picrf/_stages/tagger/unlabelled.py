"""Choosing, from any number of unlabelled notes, the sentences that a teacher should label."""

import hashlib
import heapq

import numpy as np

from picrf._errors import PicrfError
from picrf._progress import log, progress
from picrf._runtime.jit import F64, U64
from picrf._stages.training import Training
from picrf._text.alphabet import ALPHABET, DIGIT, SYMBOL
from picrf._text.tokenizer import JOINED
from picrf._text.tokens import Tokens

_POOL = 16
"""The characters that are held in memory for each token of the budget: about four tokens' worth."""


def chosen_texts(training: Training) -> list[str]:
    """For each note that has any, its chosen sentences. They fit in `--unlabelled-tokens`."""
    budget = training.options.unlabelled_tokens
    tokens = training.tokenize(_sample(training, _POOL * budget))
    bounds = tokens.sentence_bounds
    lengths = np.diff(bounds)
    novelty = np.add.reduceat(_novelty(tokens, training.tokens), bounds[:-1]) / np.sqrt(lengths)
    best_first = (-novelty).argsort(kind="stable")
    best_first = best_first[lengths[best_first] <= budget]
    chosen = np.sort(best_first[lengths[best_first].cumsum() <= budget])
    if not len(chosen):
        raise PicrfError(f"No unlabelled sentence fits in --unlabelled-tokens {budget}. Raise it.")
    log.info(
        f"The teacher will label {len(chosen):,} sentences, {lengths[chosen].sum():,} tokens, "
        f"chosen from {len(tokens.notes):,} unlabelled notes."
    )
    starts, ends = tokens.offsets(bounds[chosen], bounds[chosen + 1] - 1)
    notes = tokens.note_of[bounds[chosen]]
    opens_run = (np.diff(chosen, prepend=-2) > 1) | (np.diff(notes, prepend=-1) > 0)
    runs: dict[int, list[str]] = {}
    closes_run = np.roll(opens_run, -1)
    for note, start, end in zip(notes[opens_run], starts[opens_run], ends[closes_run], strict=True):
        runs.setdefault(note, []).append(tokens.text[start:end])
    return ["\n\n".join(some) for some in runs.values()]


def _sample(training: Training, characters: int) -> list[str]:
    """The notes of least digest, up to so many characters: a random sample that is the same
    whatever their order. Repeats and training notes are left out."""
    seen = {_digest(document.text) for document in training.documents}
    heap: list[tuple[int, str]] = []
    size, count, bound = 0, 0, 2**64
    with progress("Reading unlabelled notes") as update:
        for count, text in enumerate(filter(str.strip, training.unlabelled), 1):
            if (digest := _digest(text)) < bound and digest not in seen:
                seen.add(digest)
                heapq.heappush(heap, (-digest, text))
                size += len(text)
            while size > characters and len(heap) > 1:
                negated, dropped = heapq.heappop(heap)
                size, bound = size - len(dropped), -negated
                seen.remove(bound)
            update(count, f"{count:,} notes")
    if not heap:
        cause = "are all among the training notes" if count else "are empty"
        raise PicrfError(f"The --unlabelled notes {cause}. Give other notes of the same kind.")
    return [text for _, text in sorted(heap, reverse=True)]


def _digest(text: str) -> int:
    """Letter case and spacing play no part."""
    spelled = "".join(text.lower().split()).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(spelled, digest_size=8).digest())


def _novelty(tokens: Tokens, annotated: Tokens) -> F64:
    """What labelling each token would teach. A word that the annotated notes lack, and these have
    n times, is worth sqrt(n), which its occurrences share."""
    words = _words(tokens)
    _, numbers, counts = np.unique(words, return_inverse=True, return_counts=True)
    is_word = ~np.isin(ALPHABET.kind[tokens.codes[tokens.starts]], (DIGIT, SYMBOL))
    return (is_word & ~np.isin(words, _words(annotated))) / np.sqrt(counts[numbers])


def _words(tokens: Tokens) -> U64:
    """A key for each token. One that is joined to the last, as in a Korean word, goes with it."""
    is_letter = ALPHABET.kind[tokens.codes[tokens.starts]] != SYMBOL
    is_joined = (tokens.gaps == JOINED) & np.roll(is_letter, 1)
    return tokens.keys + np.roll(tokens.keys, 1) * is_joined * np.uint64(3)
