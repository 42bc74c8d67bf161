"""The display names of the identifiers in the results tables."""

import re
from collections.abc import Collection

from ...stats import feature_sets
from ...stats.classifiers.models import MODELS
from ...stats.feature_sets import Feature, GrangerFeature, LengthFeature, SlopeFeature, StaticFeature

FEATURE_SETS = {name: feature_set.label for name, feature_set in feature_sets.FEATURE_SETS.items()}
METRICS = {
    "auc": "AUC",
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "accuracy": "accuracy",
    "precision": "precision",
    "false_omission_rate": "false omission rate",
    "positive_accuracy": "positive-class accuracy",
    "negative_accuracy": "negative-class accuracy",
}
EXCLUSION_STAGES = {
    "conditions": "not in the comparison",
    "transcript": "no whole exchange",
    "covariates": "a covariate is missing",
    "no_slope": "no slope could be estimated",
    "length": "too short",
}
DIAGNOSTICS = {
    "non_stationary": "A series may drift (Dickey–Fuller)",
    "autocorrelated_residuals": "Residuals are autocorrelated (Ljung–Box)",
    "non_normal_residuals": "Residuals are not normal (Jarque–Bera)",
}


def get_model_name(name: str) -> str:
    """Return the display name of a model. A scikit-learn classifier keeps its class name."""
    return MODELS[name].label if name in MODELS else name


def get_signal_name(name: str) -> str:
    """Return the display name of a signal."""
    return name.replace("_", " ")


def format_feature(feature: Feature, adult: str = "adult", child: str = "child") -> str:
    """Describe `feature` in words, given the roles' display names.

    >>> format_feature(GrangerFeature("valence", "speaking_rate", 2), "giver", "follower")
    'giver valence → follower speaking rate, lag 2'
    """
    roles = {"adult": adult, "child": child}
    match feature:
        case GrangerFeature(adult_signal, child_signal, lag):
            return f"{format_feature(SlopeFeature(adult_signal, child_signal), adult, child)}, lag {lag}"
        case SlopeFeature(adult_signal, child_signal):
            return f"{adult} {get_signal_name(adult_signal)} → {child} {get_signal_name(child_signal)}"
        case StaticFeature(role, signal):
            return f"mean {roles[role]} {get_signal_name(signal)}"
        case LengthFeature(role):
            return f"{roles[role]} words" if role else "exchanges"


def describe_direction(direction: str, adult: str, child: str) -> str:
    """Describe a value of the `direction` column, given the roles' display names."""
    return f"{adult} → {child}" if direction == "adult_to_child" else f"{child} → {adult}"


def build_task_slugs(task_names: Collection[str]) -> dict[str, str]:
    """Build each task's name for labels and files. Tasks are numbered if the slugs are not unique."""
    slugs = [re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") for name in task_names]
    if not all(slugs) or len(set(slugs)) < len(slugs):
        slugs = [f"task-{number}" for number in range(1, len(slugs) + 1)]
    return dict(zip(task_names, slugs, strict=True))
