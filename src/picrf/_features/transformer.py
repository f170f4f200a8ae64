"""A Hugging Face encoder in a folder, run over tokens.

Saved models depend on how text is cut into windows and on how subwords are pooled.
"""

import hashlib
import json
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._errors import PicrfError, needs_extra
from picrf._progress import Update
from picrf._runtime.jit import F32s
from picrf._runtime.matrices import Matrix, ranges
from picrf._runtime.threads import map_in_order
from picrf._text.alphabet import from_codes
from picrf._text.tokens import Tokens

with needs_extra("encoder", "An encoder"):
    import torch
    import transformers

_WINDOW = 254
"""The most subwords in one pass, besides the encoder's own marks at each end."""

_REPLACEMENT = np.uint32(0xFFFD)


class Window(NamedTuple):
    subwords: list[int]
    first: int
    shares: Matrix
    """Each subword's share in the vector of each token from `first` on."""


class Transformer:
    """It reads safetensors and JSON only, and runs no code from the folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
            raise PicrfError(
                f"{folder}: an encoder needs config.json and weights in a .safetensors file. "
                "Weights in a .bin file could run code, so convert them with save_pretrained."
            )
        try:
            with _quietly():
                self._load(folder)
        except Exception as error:  # Three libraries, each with errors of its own.
            cause = str(error).strip().partition("\n")[0]
            raise PicrfError(
                f"{folder}: cannot be used as an encoder ({cause}). "
                "Give a whole copy of a text encoder, such as BERT, that needs no code of its own."
            ) from None

    def _load(self, folder: Path) -> None:
        safely: Any = {"local_files_only": True, "trust_remote_code": False}
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
        network, report = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **safely
        )
        # The library makes up what is missing: random weights, or a vocabulary with no words.
        if any(not name.startswith("pooler.") for name in report["missing_keys"]):
            raise ValueError("some of its weights are missing")
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder):
            raise ValueError("its tokenizer is missing")
        if len(tokenizer) > network.get_input_embeddings().num_embeddings:
            raise ValueError("its tokenizer belongs to another model")
        self._network, self._splitter = network.float().eval(), tokenizer.backend_tokenizer
        self._splitter.no_padding()
        self._splitter.no_truncation()
        self._splitter.encode_special_tokens = True  # `[SEP]` in a note is text.
        marked = self._splitter.encode("a")
        own = [n for n, sequence in enumerate(marked.sequence_ids) if sequence is not None]
        self._opening, self._closing = marked.ids[: own[0]], marked.ids[own[-1] + 1 :]
        positions = getattr(network.config, "max_position_embeddings", 2 * _WINDOW)
        self._window = min(_WINDOW, positions - 4)
        self.depth, _, self.width = self._states(marked.ids[own[0] : own[-1] + 1]).shape

    def quantise(self) -> None:
        """Multiply in 8 bits from now on, which is about twice as fast. The vectors then differ
        from one CPU to another, so a saved model must not need them. PyTorch means to drop this
        interface, and a release without it stays at 32 bits."""
        tools: Any = getattr(torch.ao, "quantization", None)
        if hasattr(tools, "quantize_dynamic") and torch.backends.quantized.engine != "none":
            layers = {torch.nn.Linear: tools.per_channel_dynamic_qconfig}
            with warnings.catch_warnings(action="ignore"):
                tools.quantize_dynamic(self._network, layers, torch.qint8, inplace=True)

    def digest(self) -> str:
        """Of its subwords and their embeddings, however its files were saved."""
        digest = hashlib.sha256(json.dumps(sorted(self._splitter.get_vocab().items())).encode())
        digest.update(self._network.get_input_embeddings().weight.detach().numpy())
        return digest.hexdigest()

    def vectors(
        self,
        tokens: Tokens,
        layers: Sequence[int],
        threads: int = 1,
        update: Update = lambda done, remark: None,
    ) -> F32s:
        """Each token's mean over its subwords and the layers. Syllables may share a subword."""

        def run(window: Window) -> tuple[int, F32s]:
            states = self._states(window.subwords)[list(layers)].mean(axis=0)
            return window.first, window.shares @ states

        vectors, began = np.zeros((len(tokens), self.width), np.float32), time.monotonic()
        for first, part in map_in_order(run, self.windows(tokens), threads):
            vectors[first : first + len(part)] += part
            left = (time.monotonic() - began) * (len(tokens) / (first + len(part)) - 1)
            update(
                first, f"{first:,} of {len(tokens):,} tokens, {timedelta(seconds=int(left))} left"
            )
        return vectors

    def windows(self, tokens: Tokens) -> Iterator[Window]:
        """No window holds two notes, and each runs alone, so a note's batch makes no difference."""
        seams = tokens.gaps.astype(np.int32)
        seams[tokens.sequence_bounds[:-1]] += 2
        for first, stop in pairwise(np.unique(tokens.note_bounds).tolist()):
            start = tokens.starts[first]
            codes = tokens.codes[start : tokens.ends[stop - 1]]
            text = from_codes(np.where(codes >> 11 == 0xD800 >> 11, _REPLACEMENT, codes))
            pieces = self._splitter.encode(text, add_special_tokens=False)
            subwords, spans = pieces.ids, np.array(pieces.offsets).reshape(-1, 2) + start
            owners = tokens.ends[first:stop].searchsorted(spans[:, 0], "right")
            counts = (tokens.starts[first:stop].searchsorted(spans[:, 1]) - owners).clip(min=0)
            covered = ranges(owners, counts)
            weights = (1 / np.bincount(covered)[covered]).astype(np.float32)
            shares = sparse.csr_array(
                (weights, covered, np.append(0, counts.cumsum())), (len(subwords), stop - first)
            )
            opens = np.diff(owners, prepend=-1) > 0
            strength = np.where(opens, seams[first:stop].take(owners, mode="clip"), -1)
            for begin, end in _cuts(strength, self._window):
                own = shares[begin:end]
                if own.nnz:
                    low, high = own.indices.min(), own.indices.max() + 1
                    yield Window(subwords[begin:end], first + low, own[:, low:high].T)

    def _states(self, subwords: list[int]) -> NDArray[np.float32]:
        """By layer, subword and dimension."""
        marked = torch.tensor([self._opening + subwords + self._closing])
        with _on_one_thread(), torch.inference_mode():
            output = self._network(input_ids=marked, output_hidden_states=True, return_dict=True)
            states: NDArray[np.float32] = torch.cat(output.hidden_states).numpy()
        return states[:, len(self._opening) :][:, : len(subwords)]


def _cuts(strength: NDArray[Any], size: int) -> Iterator[tuple[int, int]]:
    """Runs of up to `size`, each ending before the last of the strongest seams in its second
    half: a sentence's start if there is one, or else a line's or a word's."""
    begin = 0
    while len(strength) - begin > size:
        end = begin + size - int(strength[begin + size : begin + size // 2 : -1].argmax())
        yield begin, end
        begin = end
    yield begin, len(strength)


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """A product's last bits change with torch's thread count, so our threads share out windows."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the library's bar, and its report on the layers that an encoder leaves unused."""
    logging: Any = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
