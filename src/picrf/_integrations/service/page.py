"""The page for trying a model: one response that needs no other file, and what its script asks."""

from base64 import b64encode
from functools import cached_property
from hashlib import sha256
from importlib.resources import files
from typing import Any

from fastapi.responses import HTMLResponse

from picrf._documents import Entity
from picrf._errors import PicrfError
from picrf._model import Model, pipeline_of
from picrf._model.explain import FOUND, Explainer, Explanation, occurrences
from picrf._reports import marks
from picrf._reports.inspection import WEIGHTS, decisions

EXPLAINED_CHARACTERS = 200_000
_FEATURES = 10
_FOLDER = "_integrations/service"
_CODE = {
    "style": ["_reports/templates/marks.css", f"{_FOLDER}/page.css"],
    "script": [f"{_FOLDER}/drawing.js", f"{_FOLDER}/asking.js", f"{_FOLDER}/page.js"],
}


class Page:
    def __init__(self, model: Model, name: str, *, token_needed: bool) -> None:
        self._model, self._name = model, name
        self._hues = {kind: marks.hue(number) for number, kind in enumerate(model.types)}
        self._html, self._policy = _assembled(token_needed)

    def response(self) -> HTMLResponse:
        return HTMLResponse(self._html, headers={"Content-Security-Policy": self._policy})

    def marked(self, text: str) -> dict[str, Any]:
        """The note's entities, with the model that found them."""
        model = {
            "name": self._name,
            "digest": self._digest,
            "types": list(self._hues.items()),
            "key": marks.KEY,
        }
        entities = [
            {
                **self._span(entity),
                "section": entity.section,
                "qualifiers": marks.qualifiers(entity),
                "remarks": marks.remarks(entity, text),
            }
            for entity in self._model.tag(text)
        ]
        return {"model": model, "entities": entities}

    def found(self, text: str, phrase: str) -> list[dict[str, int]]:
        _check_length(text)
        return [{"start": start, "end": end} for start, end in occurrences(phrase, text)]

    def explained(self, text: str, start: int, end: int, threshold: float | None) -> dict[str, Any]:
        """Why these characters are an entity, or why not."""
        _check_length(text)
        *_, summary, candidates = Explainer(self._model, text, threshold).why_not(start, end)
        return {
            "digest": self._digest,
            "summary": None if summary == FOUND else summary,
            "explanations": list(map(self._explanation, candidates)),
            "hint": WEIGHTS if any(why.score for why in candidates) else None,
        }

    @cached_property
    def _digest(self) -> str:
        """By this the script knows that the service has come back with another model."""
        return sha256(pipeline_of(self._model).to_bytes()).hexdigest()

    def _span(self, entity: Entity) -> dict[str, Any]:
        return {
            "start": entity.start,
            "end": entity.end,
            "label": entity.label,
            "hue": self._hues[entity.label],
            "confidence": entity.confidence,
        }

    def _explanation(self, why: Explanation) -> dict[str, Any]:
        return {
            **self._span(why.entity),
            "text": why.entity.text,
            "verdict": why.verdict,
            "decisions": [decision._asdict() for decision in decisions(why)],
            "features": why.score.features[:_FEATURES] if why.score else [],
        }


def _assembled(token_needed: bool) -> tuple[str, str]:
    """The page, and a policy that lets only its own style and script run and reach only us."""
    html = _read(f"{_FOLDER}/page.html")
    if token_needed:
        html = html.replace("<body>", "<body data-token-needed>")
    policy = "default-src 'none'; connect-src 'self'; img-src data:; form-action 'none'"
    for element, paths in _CODE.items():
        code = "\n".join(map(_read, paths))
        html = html.replace(f"</{element}>", f"{code}</{element}>")
        policy += f"; {element}-src 'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
    return html, f"{policy}; base-uri 'none'; frame-ancestors 'none'"


def _read(path: str) -> str:
    return files("picrf").joinpath(path).read_text("utf-8")


def _check_length(text: str) -> None:
    if len(text) > EXPLAINED_CHARACTERS:
        raise PicrfError(
            f"The page explains notes of up to {EXPLAINED_CHARACTERS:,} characters. "
            "Paste a part of this one."
        )
