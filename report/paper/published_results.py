"""Facts about the article by Durante et al. that the report quotes. None of them is a result of ours."""

from typing import NamedTuple


class BestF1(NamedTuple):
    task: str
    granger: float
    granger_model: str
    static: float
    static_model: str


PUBLISHED_RESULTS = {
    # Its Tables 3 to 6.
    "best_f1": (
        BestF1("truth-telling", 0.749, "gnb", 0.640, "lsvm"),
        BestF1("disclosure", 0.648, "lsvm", 0.609, "lsvm"),
    ),
    "human_accuracy": 0.54,
    # Positive/negative sessions as its text states them, and as its Table 2 implies.
    "stated_sizes": ("49/109", "40/109"),
    "implied_sizes": ("36/66", "32/66"),
}
