"""The page for trying a model: one response that needs no other file, and its explanations."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from fastapi.responses import HTMLResponse

from picrf._errors import PicrfError
from picrf._model import Model
from picrf._model.explain import explain

EXPLAINED_CHARACTERS = 200_000
_FEATURES = 10


def response() -> HTMLResponse:
    html, policy = _assembled()
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


@cache
def _assembled() -> tuple[str, str]:
    """The page, and a policy that lets only its own style and script run and reach only us."""
    folder = files("picrf._integrations.service")
    html = folder.joinpath("page.html").read_text("utf-8")
    policy = "default-src 'none'; connect-src 'self'; img-src data:; form-action 'none'"
    for element, name in (("style", "page.css"), ("script", "page.js")):
        code = folder.joinpath(name).read_text("utf-8")
        html = html.replace(f"</{element}>", f"{code}</{element}>")
        policy += f"; {element}-src 'sha256-{b64encode(sha256(code.encode()).digest()).decode()}'"
    return html, f"{policy}; base-uri 'none'; frame-ancestors 'none'"


def explained(model: Model, text: str) -> list[dict[str, Any]]:
    """The reasons for each of the note's entities, in order."""
    if len(text) > EXPLAINED_CHARACTERS:
        raise PicrfError(
            f"The page explains notes of up to {EXPLAINED_CHARACTERS:,} characters. "
            "Paste a part of this one."
        )
    return [
        {
            "features": why.features[:_FEATURES],
            "others": [pull for _, pull in why.features[_FEATURES:]],
            "precursor": why.precursor,
            "precursorScore": why.precursor_score,
        }
        for why in explain(model, text)
    ]
