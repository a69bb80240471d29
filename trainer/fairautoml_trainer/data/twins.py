"""Of rows that look the same, a model's record says how many are new, and not which. Their place in the table can."""

import numpy as np
import pandas as pd

_NEIGHBOURS, _CLEAR, _ALL_BUT_CHANCE = 51, 0.9, 0.99


def dealt_again(flags: np.ndarray, alike: np.ndarray, by_chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Moves the flags among the rows of each code in `alike`: to one end of the table, if all then lie there, or else
    to those whose neighbours have one. Also returns which are still a guess, as in a table that was shuffled."""
    shares = pd.Series(flags).groupby(alike).transform("mean").to_numpy()
    unsure, sure, nearby = np.flatnonzero(shares % 1), np.flatnonzero(shares % 1 == 0), np.full(len(flags), 0.5)

    def dealt(*priorities: np.ndarray) -> np.ndarray:
        moved, own = flags.copy(), alike[unsure]
        moved[unsure[np.lexsort((*(each[unsure] for each in priorities), own))]] = flags[
            unsure[np.lexsort((flags[unsure], own))]
        ]
        return moved

    for order in (1, -1) if len(unsure) else ():
        if (at_the_end := dealt(order * np.arange(len(flags))))[::order][-flags.sum() :].mean() >= _ALL_BUT_CHANCE:
            return at_the_end, np.zeros(len(flags), bool)
    if len(sure):
        nearby = np.interp(
            np.arange(len(flags)), sure, pd.Series(flags[sure]).rolling(_NEIGHBOURS, 1, center=True).mean()
        )
    moved = dealt(by_chance, nearby)
    return moved, moved & (nearby < _CLEAR) & (shares < 1)
