"""The settings of an analysis, their defaults and limits, and the fixed constants of the method."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from ..runtime.options import check_boolean, check_choice, check_integer, check_number
from .classifiers.models import MODELS, check_models, get_model_name

Pairing = Literal["answered", "previous"]
EmptyTurns = Literal["zero", "missing"]

FOLD_COUNT = 5
ALPHA = 0.05
P_MAX_GRID = tuple(round(0.05 * step, 2) for step in range(1, 11))
MAX_GAP_SHARE = 0.2
BOOTSTRAP_DRAWS = 2000
ANOVA_PERMUTATIONS = 1999
CONDITIONAL_PERMUTATIONS = 199
BASELINE_DRAWS = 10_000
USEFUL_SLOPE = 0.1
PRIMARY_FEATURES = "single-lag"
LOWER_IS_BETTER = frozenset({"false_omission_rate"})

# Every fold needs a session of each class; with `group`, that takes five groups holding the class.
MIN_CLASS_SIZE = FOLD_COUNT

# The inclusive bounds of each integer setting.
LIMITS = {
    "max_lag": (1, 20),
    "permutations": (0, 1_000_000),
    "secondary_permutations": (0, 1_000_000),
    "repeats": (1, 100),
    "forest_repeats": (1, 100),
    "weight_draws": (0, 1_000_000),
    "seed": (0, 2**32 - 1),
}


def compute_minimum_exchanges(max_lag: int) -> int:
    """Compute the shortest series that leaves the test at `max_lag` five residual degrees of freedom."""
    return 3 * max_lag + 6


def compute_longest_lag(exchanges: int) -> int:
    """Compute the largest `max_lag` that keeps a session of this length, or 0 if none does."""
    return max((exchanges - 6) // 3, 0)


@dataclass(frozen=True)
class Plan:
    """Hold the validated settings of one analysis.

    Parameters
    ----------
    max_lag : int
        The longest lag of the Granger tests.
    pairing : {"answered", "previous"}
        Whether lag 1 is the question being answered, or the one before it.
    empty_turns : {"zero", "missing"}
        The value of a turn with no rated word, in the Granger tests and the `static` features.
    log_f : bool
        Whether to classify on log(1 + F).
    models : tuple
        Any of "gnb", "lsvm", "dt" and "rf", or scikit-learn classifiers.
    permuted_models : tuple or None
        The entries of `models` that get permutation tests; the classifier test takes the best of
        them. None selects "gnb" and "lsvm", as far as they are in `models`.
    permutations : int
        The number of label permutations.
    secondary_permutations : int
        The most permutations that a feature set other than `single-lag` gets.
    repeats : int
        The number of nested cross-validations, each on new folds.
    forest_repeats : int
        How many of those repeats the random forest runs.
    weight_draws : int
        The size of the bootstrap for the L-SVM's weights; 0 omits their intervals.
    seed : int
        The seed of every random stream.
    useful_auc : float
        The AUC that the interval must exclude for a verdict of `null`.

    Raises
    ------
    ValueError
        If a setting is invalid. The message names the setting, its choices and the value.

    Examples
    --------
    >>> Plan(models=("gnb", "dt")).permuted_model_names
    ('gnb',)
    >>> Plan(log_f="no")
    Traceback (most recent call last):
    ValueError: `log_f` must be True or False; got 'no'.
    """

    max_lag: int = 5
    pairing: Pairing = "answered"
    empty_turns: EmptyTurns = "zero"
    log_f: bool = False
    models: tuple[Any, ...] = tuple(MODELS)
    permuted_models: tuple[Any, ...] | None = None
    permutations: int = 999
    secondary_permutations: int = 99
    repeats: int = 5
    forest_repeats: int = 1
    weight_draws: int = 200
    seed: int = 1
    useful_auc: float = 0.7

    def __post_init__(self) -> None:
        for name, limits in LIMITS.items():
            check_integer(name, getattr(self, name), *limits)
        check_choice("pairing", self.pairing, get_args(Pairing))
        check_choice("empty_turns", self.empty_turns, get_args(EmptyTurns))
        check_boolean("log_f", self.log_f)
        check_number("useful_auc", self.useful_auc, 0.5, 1)
        check_models(self.models)
        if not isinstance(self.permuted_models, tuple | list | None):
            raise ValueError(f"`permuted_models` must be a tuple or None; got {self.permuted_models!r}.")
        for model in self.permuted_models or ():
            check_choice("permuted_models", get_model_name(model), map(get_model_name, self.models))

    @property
    def permuted_model_names(self) -> tuple[str, ...]:
        """Get the names of the models that get permutation tests, in the order of `models`."""
        default = [name for name, model in MODELS.items() if model.is_fast]
        requested = default if self.permuted_models is None else [*map(get_model_name, self.permuted_models)]
        return tuple(name for name in map(get_model_name, self.models) if name in requested)


def check_plan(plan: Any) -> None:
    """Raise ValueError unless `plan` is a Plan."""
    if not isinstance(plan, Plan):
        raise ValueError(f"`plan` must be a turnlens.stats.Plan; got {plan!r}.")
