"""The fitted blend of the signals, which orders the shortlist."""

from dataclasses import dataclass

import numpy as np

from reelkin.arrays import Floats


@dataclass(frozen=True)
class Blend:
    """Log odds of a watch = features . (context @ linear) + relu(features @ inner + context @ shifts) . outer"""

    linear: Floats  # (context, features)
    inner: Floats  # (features, units)
    shifts: Floats  # (context, units)
    outer: Floats  # (units,)
    offset: Floats  # (context,): the part that is the same for a whole list
    lowest: Floats  # (context,): the range that the fit saw, beyond which it is not trusted
    highest: Floats

    def log_odds(self, features: Floats, context: Floats) -> Floats:
        """`features` is (movies, features), the first being the root of the first-pass score.

        A history shorter than any that the fit saw leans on that score in proportion.
        """
        trust = min(float(np.exp(context[1] - self.lowest[1])), 1.0)
        context = np.minimum(np.maximum(context, self.lowest), self.highest)
        units = features @ self.inner
        units += context @ self.shifts
        odds: Floats = np.maximum(units, 0, out=units) @ self.outer
        odds += features @ (context @ self.linear)
        odds += context @ self.offset
        return odds if trust == 1 else trust * odds + (1 - trust) * first_pass_odds(features)


def first_pass_odds(features: Floats) -> Floats:
    """Stands in for a fitted blend. It keeps the order of the first pass, at about the size of real log odds."""
    return features[:, 0] - np.float32(6)
