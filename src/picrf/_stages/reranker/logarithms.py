"""The logarithms that span features are made of. Saved models depend on their roundings."""

import math
from typing import Any

import numpy as np

from picrf._runtime.jit import helper

_LOGS = np.log(np.arange(256).clip(1)).astype(np.float32)
_BITS_OF_ONE, _LOG_OF_A_BIT = np.float32(1).view(np.int32), np.float32(math.log(2) / 2**23)


@helper
def log(whole: Any) -> np.float32:
    return _LOGS[np.uint64(whole)] if whole < len(_LOGS) else np.log(np.float32(whole))


@helper
def rough_log(number: np.float32) -> np.float32:
    """The logarithm at each power of two, and a straight line between them. It reads the bits."""
    return np.float32(np.float32(number).view(np.int32) - _BITS_OF_ONE) * _LOG_OF_A_BIT


@helper
def log_odds(probability: float) -> np.float32:
    bounded = min(max(probability, 0.005), 0.999)
    return np.log(np.float32(bounded / (1 - bounded)))
