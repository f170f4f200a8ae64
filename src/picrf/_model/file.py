"""A model's file: its options, its record, and what each of its stages stores."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from picrf._errors import PicrfError
from picrf._features import templates
from picrf._model.migration import from_format_1
from picrf._options import Options
from picrf._runtime.container import NEWER, Arrays, opening, pack, prefixed, require, under, unpack
from picrf._stages import STAGES, stage_class
from picrf._stages.stage import Stage
from picrf._text import tokenizer
from picrf._version import __version__

_LATEST_RULES = {
    "tokenizer": tokenizer.VERSION,
    "splitter": tokenizer.VERSION,
    "features": templates.VERSION,
}


def new_record() -> dict[str, Any]:
    """The record of a model that is made now, before any training."""
    return {"versions": {"picrf": __version__, **_LATEST_RULES}, "corpus": {}, "training": {}}


def to_bytes(options: Options, record: dict[str, Any], stages: Sequence[Stage]) -> bytes:
    headers, arrays = list[dict[str, Any]](), Arrays()
    for stage in stages:
        header, of_stage = stage.to_stored()
        headers.append({"name": stage.name, "version": stage.version, **header})
        arrays |= prefixed(stage.name, of_stage)
    return pack({**record, "options": asdict(options), "stages": headers}, arrays)


def from_bytes(data: bytes) -> tuple[Options, dict[str, Any], tuple[Stage, ...]]:
    """Once the checksum has held, an unknown option, stage or version is a later release's."""
    with opening():
        header, arrays = _unpacked(data)
        record = {name: dict(header[name]) for name in ("versions", "corpus", "training")}
        _require_known(all(record["versions"][name] <= n for name, n in _LATEST_RULES.items()))
        require(
            type(record["versions"]["tokenizer"]) is int and record["versions"]["tokenizer"] > 0
        )
        options = _options(header)

        names = [stored["name"] for stored in header["stages"]]
        _require_known(set(names) <= STAGES.keys())
        require(names and names == [name for name in STAGES if name in names])
        stages: tuple[Stage, ...] = ()
        kinds = list(map(stage_class, names))  # First, so a second compiler knows every kernel.
        for kind, stored in zip(kinds, header["stages"], strict=True):
            _require_known(stored["version"] <= kind.version)
            stages += (kind.from_stored(stored, under(kind.name, arrays), options),)
        for n, stage in enumerate(stages):
            stage.check(stages[:n], stages[n + 1 :])
        return options, record, stages


def options_in(data: bytes) -> Options:
    """Without opening the stages."""
    with opening():
        return _options(_unpacked(data)[0])


def _unpacked(data: bytes) -> tuple[dict[str, Any], Arrays]:
    header, arrays = unpack(data)
    if "estimator" in header:
        raise PicrfError("was written by picrf.CRF. Open it with picrf.CRF(model_filename=...).")
    return (header, arrays) if "stages" in header else from_format_1(header, arrays)


def _options(header: dict[str, Any]) -> Options:
    try:
        return Options.of(**header["options"])
    except PicrfError:
        raise PicrfError(NEWER) from None


def _require_known(condition: bool) -> None:
    if not condition:
        raise PicrfError(NEWER)
