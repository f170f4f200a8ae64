"""Finding, among a system's predictions, those for each gold document."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from picrf._documents import Document, Entity
from picrf._errors import PicrfError
from picrf._progress import log

Predictions = Iterable[Document] | Iterable[Sequence[Entity]]


def annotated(documents: Iterable[Document], role: str) -> list[Document]:
    """`documents` as a list, if they are what they should be."""
    listed = list(documents) if isinstance(documents, Iterable) else None
    if listed is None or not all(isinstance(document, Document) for document in listed):
        raise PicrfError(f"The {role} must be a list of picrf.Document, as picrf.read returns.")
    if not listed:
        raise PicrfError(f"There are no {role}. Give at least one annotated note.")
    return listed


def paired(gold: Sequence[Document], predictions: Predictions) -> list[Sequence[Entity]]:
    """The predicted entities of each gold document, in its order."""
    given: list[object] = list(predictions) if isinstance(predictions, Iterable) else [None]
    documents = [each for each in given if isinstance(each, Document)]
    if len(documents) == len(given):
        return _by_id_and_text(gold, documents)
    lists = [each for each in given if isinstance(each, list | tuple)]
    if len(lists) != len(given):
        raise PicrfError(
            "Predictions must be a list of picrf.Document, or a list of entities for each note."
        )
    if len(lists) != len(gold):
        raise PicrfError(
            f"There are {len(gold):,} gold documents but {len(lists):,} lists of predictions. "
            "Give one for each, empty where nothing was found."
        )
    return [replace(note, entities=found).entities for note, found in zip(gold, lists, strict=True)]


def _by_id_and_text(gold: Sequence[Document], predicted: list[Document]) -> list[Sequence[Entity]]:
    found: dict[int, Document] = {}

    def pair(key: Callable[[Document], Hashable], offered: list[Document]) -> list[Document]:
        """Pair what agrees on `key`, and return the predictions left over."""
        free: dict[Hashable, deque[Document]] = defaultdict(deque)
        for document in offered:
            free[key(document)].append(document)
        for place, document in enumerate(gold):
            if place not in found and (candidates := free.get(key(document))):
                found[place] = candidates.popleft()
        return [document for candidates in free.values() for document in candidates]

    renamed = pair(lambda document: (str(document.id), document.text), predicted)
    extra = pair(lambda document: document.text, renamed)
    missing = [document for place, document in enumerate(gold) if place not in found]
    if missing or extra:
        raise PicrfError(_mismatch(missing, extra))
    if renamed:
        log.warning(
            "The ids of %s of the predicted documents are not gold's, so they were paired by text.",
            f"{len(renamed):,}",
        )
    return [found[place].entities for place in range(len(gold))]


def _mismatch(missing: list[Document], extra: list[Document]) -> str:
    texts = {str(document.id): document.text for document in extra}
    for document in missing:
        if (text := texts.get(str(document.id))) is not None:
            pairs = enumerate(zip_longest(text, document.text))
            offset = next(place for place, (one, other) in pairs if one != other)
            unseen = text.lstrip("\ufeff").split() == document.text.lstrip("\ufeff").split()
            cause = ", only in spaces, line ends or a byte-order mark" if unseen else ""
            return (
                f"The text of document {document.id!r} differs from gold's from offset {offset}"
                f"{cause}. Offsets compare only within the same text, so tag the gold notes."
            )
    if missing:
        return (
            f"There are no predictions for {len(missing):,} of the gold documents, the first being "
            f"{missing[0].id!r}. Include every note, also those in which nothing was found."
        )
    return (
        f"Gold lacks {len(extra):,} of the predicted documents, the first being {extra[0].id!r}. "
        "Give predictions for the gold notes only, each once."
    )
