"""Map rating scales to [-1, 1]."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Scale(NamedTuple):
    """The ratings that become -1 and 1."""

    low: float
    high: float
    logarithmic: bool = False

    def rescale_ratings(self, ratings: pd.Series) -> pd.Series:
        """Map `ratings` to [-1, 1].

        >>> Scale(1, 9).rescale_ratings(pd.Series([1, 5, 7])).tolist()
        [-1.0, 0.0, 0.5]
        """
        if self.logarithmic:
            return Scale(np.log(self.low), np.log(self.high)).rescale_ratings(ratings.transform(np.log))
        return (2 * (ratings - self.low) / (self.high - self.low) - 1).clip(-1, 1)


def make_age_scale(years: pd.Series) -> Scale:
    """Make a logarithmic scale from the lowest age in `years` to the highest.

    A turn without rated words counts as 0. On a log scale that is about 6 years, near the words that people
    use; on a linear one it would be 13 years, and such turns would dominate the signal.
    """
    return Scale(years.min(), years.max(), logarithmic=True)
