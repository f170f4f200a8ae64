"""A frozen encoder's vectors as features: finding it, and knowing it again when a model opens."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from picrf._errors import PicrfError, needs_extra
from picrf._features.transformer import Transformer
from picrf._progress import log, progress
from picrf._runtime.container import NEWER, Arrays, require, take
from picrf._runtime.jit import F32, F32s
from picrf._text.tokens import Tokens, tokenize

with needs_extra("encoder", "An encoder"):
    import huggingface_hub as hub

VERSION = 1
FOLDER_VARIABLE = "PICRF_ENCODER"

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_PROBE = "No chest pain. 복통으로 CT 시행, aspirin 100 mg."
_TOLERANCE = 1e-3
"""How far the probe's vectors may move, relative to their length. Another CPU moves them less."""
_LENGTH = 4.0
"""The typical length of a token's vector. The longer, the lighter the penalty on its weights."""


@dataclass(frozen=True)
class Encoder:
    name: str
    """Its name on the hub, or its folder's own name."""
    revision: str | None
    """Its commit on the hub. A folder has none."""
    layers: tuple[int, ...]
    centre: F32
    scale: F32
    digest: str
    probe: F32s
    transformer: Transformer

    @property
    def dimensions(self) -> int:
        return len(self.centre)

    @classmethod
    def for_training(
        cls, name: str, tokens: Tokens, threads: int, *, is_teacher: bool = False
    ) -> tuple[Self, F32s]:
        folder, revision = Path(name).expanduser(), None
        if folder.is_dir():
            name = Path(os.path.abspath(folder)).name  # noqa: PTH100 (a link keeps its own name)
        else:
            folder = _cached(name, None) or _downloaded(
                name, "--teacher" if is_teacher else "--encoder"
            )
            revision = folder.name
        transformer = Transformer(folder)
        if is_teacher:
            transformer.quantise()
        layers = tuple(range(transformer.depth // 2, transformer.depth))
        with progress("Encoding", len(tokens)) as update:
            vectors = transformer.vectors(tokens, layers, threads, update)

        centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors -= centre
        squares = np.einsum("td,td->d", vectors, vectors, dtype=np.float64) / len(vectors)
        scale = (_LENGTH / np.sqrt((squares + 1e-6) * len(centre))).astype(np.float32)
        vectors *= scale
        identity = transformer.digest(), _probe(transformer, layers)
        return cls(name, revision, layers, centre, scale, *identity, transformer), vectors

    def vectors(self, tokens: Tokens, threads: int = 1) -> F32s:
        vectors = self.transformer.vectors(tokens, self.layers, threads)
        vectors -= self.centre
        vectors *= self.scale
        return vectors

    def to_stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {key: getattr(self, key) for key in ("name", "revision", "layers", "digest")}
        arrays = {key: getattr(self, key) for key in ("centre", "scale", "probe")}
        return {"version": VERSION, **header}, arrays

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        if header["version"] > VERSION:
            raise PicrfError(NEWER)
        name, revision, layers = header["name"], header["revision"], tuple(header["layers"])
        require(isinstance(name, str) and isinstance(revision, str | None))
        require(layers and all(type(layer) is int and layer >= 0 for layer in layers))
        centre = take(arrays, "centre", np.float32, None)
        scale = take(arrays, "scale", np.float32, len(centre))
        probe = take(arrays, "probe", np.float32, len(tokenize([_PROBE])), len(centre))

        folder = _found_again(name, revision)
        transformer = Transformer(folder)
        if not (
            transformer.width == len(centre)
            and transformer.depth > max(layers)
            and transformer.digest() == header["digest"]
            and np.linalg.norm(_probe(transformer, layers) - probe)
            <= _TOLERANCE * np.linalg.norm(probe)
        ):
            raise PicrfError(
                f"the encoder in {folder} differs from the {name} that the model was trained with. "
                f"Set {FOLDER_VARIABLE} to the folder of the original, or train the model again."
            )
        return cls(name, revision, layers, centre, scale, header["digest"], probe, transformer)


def _probe(transformer: Transformer, layers: Sequence[int]) -> F32s:
    return transformer.vectors(tokenize([_PROBE]), layers)


def _found_again(name: str, revision: str | None) -> Path:
    """Opening a model never uses the network."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        if not Path(chosen).expanduser().is_dir():
            raise PicrfError(
                f"{FOLDER_VARIABLE} is {chosen}, which is no folder. "
                f"Set it to the folder of the encoder {name}."
            )
        return Path(chosen).expanduser()
    if revision and (cached := _cached(name, revision)):
        return cached
    if (nearby := Path(Path(name).name)).is_dir():
        return nearby
    download = f", or download it with: hf download {name} --revision {revision}"
    raise PicrfError(
        f"the model needs the encoder {name}, which was not found. "
        f"Set {FOLDER_VARIABLE} to its folder{download if revision else '.'}"
    )


def _cached(name: str, revision: str | None) -> Path | None:
    """Its folder in Hugging Face's cache, if a download has got as far as the weights."""
    try:
        config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
    except hub.errors.HFValidationError:
        return None
    if isinstance(config, str) and any(Path(config).parent.glob("*.safetensors")):
        return Path(config).parent
    return None


def _downloaded(name: str, flag: str) -> Path:
    log.info(f"The encoder {name} is not on this machine. Trying to download it.")
    try:
        return Path(hub.snapshot_download(name, allow_patterns=_FILES, ignore_patterns="*/*"))
    except Exception as error:  # The hub's client, its HTTP library and the disk each have some.
        raise PicrfError(
            f"{flag} {name} is no folder, and cannot be downloaded ({type(error).__name__}). "
            "Check the name. Without the internet, copy the encoder here and give its folder."
        ) from None
