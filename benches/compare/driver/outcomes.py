"""What a race finds, and the ratios that follow from it."""

from dataclasses import dataclass
from math import isfinite
from statistics import geometric_mean

# About the bound that lanefold promises for a sum of f32.
EXACT = 1e-5
# A ratio below this is a loss.
LEVEL = 1 / 1.05


@dataclass
class Outcome:
    contender: str
    way: str
    seconds: float
    error: float

    @property
    def is_peer(self) -> bool:
        return self.contender not in ("lanefold", "roof")

    @property
    def is_right(self) -> bool:
        return isfinite(self.error)

    @property
    def is_exact(self) -> bool:
        return self.error <= EXACT


def fastest(outcomes: list[Outcome]) -> Outcome | None:
    """A wrong way counts only if there is no other."""
    return min(outcomes, key=lambda it: (not it.is_right, it.seconds), default=None)


@dataclass
class Row:
    name: str
    bytes: int
    outcomes: list[Outcome]
    # The contenders whose process ended before it gave results.
    crashes: list[str]
    goal: float | None

    def of(self, contender: str) -> Outcome | None:
        return fastest([it for it in self.outcomes if it.contender == contender])

    def best_peer(self, exact: bool = False) -> Outcome:
        peers = [it for it in self.outcomes if it.is_peer and it.is_right]
        best = fastest([it for it in peers if it.is_exact or not exact] or peers)
        assert best, f"no peer has a right result for {self.name}"
        return best

    def ratio(self, exact: bool = False) -> float:
        ours = self.of("lanefold")
        assert ours
        return self.best_peer(exact).seconds / ours.seconds

    def misses_goal(self) -> bool:
        return self.goal is not None and self.ratio() < self.goal

    def ceiling(self) -> float:
        """The ratio if lanefold ran at the roof, where it has one and is not already faster."""
        roof = self.of("roof")
        return max(self.ratio(), self.best_peer().seconds / roof.seconds if roof else 0)


def mean_ratio(rows: list[Row], exact: bool = False) -> float:
    return geometric_mean(row.ratio(exact) for row in rows)
