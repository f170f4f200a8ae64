"""A tagger set up as in the tutorial of sklearn-crfsuite, less its part-of-speech tags."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from benchmarks import tagging
from picrf import Document

SETTINGS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}


def features(words: Sequence[str]) -> list[dict[str, Any]]:
    lower = [word.lower() for word in words]
    upper = [word.isupper() for word in words]
    title = [word.istitle() for word in words]
    tokens = []
    for n, word in enumerate(words):
        token: dict[str, Any] = {
            "bias": 1.0,
            "lower": lower[n],
            "last3": word[-3:],
            "last2": word[-2:],
            "upper": upper[n],
            "title": title[n],
            "digit": word.isdigit(),
        }
        if n:
            token["-1:lower"] = lower[n - 1]
            token["-1:upper"] = upper[n - 1]
            token["-1:title"] = title[n - 1]
        else:
            token["first"] = True
        if n + 1 < len(words):
            token["+1:lower"] = lower[n + 1]
            token["+1:upper"] = upper[n + 1]
            token["+1:title"] = title[n + 1]
        else:
            token["last"] = True
        tokens.append(token)
    return tokens


def train(documents: Iterable[Document], types: Collection[str] | None, **more: Any) -> Any:
    from sklearn_crfsuite import CRF

    X, y = [], []
    for document in documents:
        for words, tags in tagging.tagged(document, tagging.sentences(document.text), types):
            X.append(features(words))
            y.append(tags)
    return CRF(**SETTINGS, **more).fit(X, y)


def tag(crf: Any, text: str) -> list[tagging.Found]:
    found = []
    for spans in tagging.sentences(text):
        found += tagging.decoded(spans, crf.predict_single(features(tagging.words(text, spans))))
    return found


def f1(crf: Any, gold: Sequence[Document], types: Collection[str] | None) -> float:
    return tagging.f1(gold, [tag(crf, document.text) for document in gold], types)
