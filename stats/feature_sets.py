"""The registry of feature sets, and the typed identifiers of their features.

To add a set, list it in `FEATURE_SETS`, and have `feature_extraction` write its rows of the table
`features`. An `id` is only ever formatted: `index_features` maps it back to its feature.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

ROLES = ("adult", "child")
GRANGER_KEYS = ["adult_signal", "child_signal", "lag"]
PROTOCOLS = ("published", "nested")


@dataclass(frozen=True)
class StaticFeature:
    """One speaker's mean of a signal."""

    role: str
    signal: str

    @property
    def id(self) -> str:
        return f"{self.role}:{self.signal}"


@dataclass(frozen=True)
class GrangerFeature:
    """The Granger F from an adult signal to a child signal at one lag."""

    adult_signal: str
    child_signal: str
    lag: int

    @property
    def id(self) -> str:
        return f"{self.adult_signal}>{self.child_signal}@{self.lag}"


@dataclass(frozen=True)
class SlopeFeature:
    """The signed lag-1 slope of a child signal on an adult signal."""

    adult_signal: str
    child_signal: str

    @property
    def id(self) -> str:
        return f"{self.adult_signal}>{self.child_signal}"


@dataclass(frozen=True)
class LengthFeature:
    """The word count of `role`, or the exchange count if `role` is None."""

    role: str | None

    @property
    def id(self) -> str:
        return f"{self.role}_words" if self.role else "exchanges"


type Feature = StaticFeature | GrangerFeature | SlopeFeature | LengthFeature


@dataclass(frozen=True)
class FeatureSet:
    """The candidate features of one family of classifiers.

    `label` is its name in prose. `list_features` maps the signals and `max_lag` to its columns.
    With `selects_lag`, only the best lag of each pair of signals may be selected. The classifier
    test's features are compared with each set that has `is_baseline`.
    """

    label: str
    list_features: Callable[[Sequence[str], int], Sequence[Feature]]
    protocols: tuple[str, ...] = PROTOCOLS
    selects_lag: bool = False
    is_baseline: bool = False


def list_static_features(signals: Sequence[str], max_lag: int = 0) -> list[StaticFeature]:
    """List each role's mean of each signal."""
    return [StaticFeature(*key) for key in product(ROLES, signals)]


def _list_granger_features(signals: Sequence[str], max_lag: int) -> list[GrangerFeature]:
    return [GrangerFeature(*key) for key in product(signals, signals, range(1, max_lag + 1))]


def _list_slope_features(signals: Sequence[str], max_lag: int) -> list[SlopeFeature]:
    return [SlopeFeature(*key) for key in product(signals, signals)]


def _list_length_features(signals: Sequence[str], max_lag: int) -> list[LengthFeature]:
    return [LengthFeature(role) for role in (None, *ROLES)]


FEATURE_SETS = {
    "static": FeatureSet("static", list_static_features, is_baseline=True),
    "single-lag": FeatureSet("single-lag Granger", _list_granger_features, selects_lag=True),
    "multi-lag": FeatureSet("multi-lag Granger", _list_granger_features),
    "length": FeatureSet("length only", _list_length_features, is_baseline=True),
    "static-nonempty": FeatureSet(
        "static, without empty turns", list_static_features, ("nested",), is_baseline=True
    ),
    "signed": FeatureSet("signed slope", _list_slope_features, ("nested",)),
}


def index_features(signals: Iterable[str], max_lag: int) -> dict[str, Feature]:
    """Map the id of every feature of every set to the feature.

    >>> index_features(["valence", "latency"], 2)["valence>latency@2"]
    GrangerFeature(adult_signal='valence', child_signal='latency', lag=2)
    """
    signals = list(signals)
    return {
        feature.id: feature
        for feature_set in FEATURE_SETS.values()
        for feature in feature_set.list_features(signals, max_lag)
    }
