"""A rate, and how far it can be trusted."""

import math
from dataclasses import dataclass

_Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    """A share of a count. With nothing to count, it is None."""

    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, which holds near 100% too. It takes the cases as independent."""
        if not self.total:
            return None
        middle, padded = self.count + _Z_95**2 / 2, self.total + _Z_95**2
        reach = _Z_95 * math.sqrt(self.count * (1 - self.count / self.total) + _Z_95**2 / 4)
        return max(0, (middle - reach) / padded), min(1, (middle + reach) / padded)
