"""64-bit hashes of rows, for a randomised model's draw and for the split."""

import numpy as np

_WORDS_IN_CACHE = 2**15
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = ((30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB)))


def float_bits(values: np.ndarray) -> np.ndarray:
    """Equal floats get equal bits, which 0.0 and -0.0, or two NaNs, need not have."""
    return np.where(np.isnan(values), np.nan, values.astype(np.float64) + 0.0).view(np.uint64)


def mix(state: np.ndarray, words: np.ndarray | np.uint64) -> np.ndarray:
    """Folds one 64-bit word per row into a running hash, with the constants of SplitMix64."""
    state = state ^ words
    for start in range(0, len(state), _WORDS_IN_CACHE):
        block = state[start : start + _WORDS_IN_CACHE]
        block += _GOLDEN_RATIO
        for shift, factor in _MIXERS:
            block ^= block >> np.uint64(shift)
            block *= factor
        block ^= block >> np.uint64(31)
    return state


def unit_interval(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(11)) / 2.0**53
