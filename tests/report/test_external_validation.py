import joblib
import numpy as np
import pandas as pd
import pytest
import yaml
from turnlens.extract.problems import InputError
from turnlens.report.pipeline import analyze
from turnlens.report.study import load_study

WORDS = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
SETTINGS = {
    "transcripts": "utterances.csv",
    "norms": "norms.csv",
    "speakers": {"adult": "Q", "child": "A"},
    "tasks": {"echo": {"positive": {"kind": "echoing"}, "negative": {"kind": "plain"}}},
    "max_lag": 1,
    "models": ["gnb"],
    "repeats": 1,
    "permutations": 39,
    "secondary_permutations": 0,
}


@pytest.fixture(autouse=True)
def single_process():
    with joblib.parallel_config(n_jobs=1):
        yield


def write_cohort(directory, seed, kinds=("echoing", "plain"), max_rating=1, **settings):
    """Write 20 sessions. In every second one, the child repeats two of the adult's three words."""
    rng, utterances = np.random.default_rng(seed), []
    for session in range(20):
        for question, answer in rng.choice(WORDS, (25, 2, 3)):
            answer[:2] = answer[:2] if session % 2 else question[:2]
            utterances += [(session, "Q", " ".join(question)), (session, "A", " ".join(answer))]
    ratings = np.linspace(-1, max_rating, len(WORDS))
    tables = {
        "utterances": pd.DataFrame(utterances, columns=["session", "speaker", "text"]),
        "sessions": pd.DataFrame({"session": range(20), "kind": kinds * 10}),
        "norms": pd.DataFrame(
            {"word": WORDS, "valence": ratings, "arousal": ratings * (-1) ** np.arange(20)}
        ),
    }
    directory.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)
    (directory / "study.yml").write_text(yaml.safe_dump(SETTINGS | settings))


def analyze_cohorts(directory, seed=2, **options):
    write_cohort(directory / "first", 1, external_validation="../second")
    write_cohort(directory / "second", seed, **options)
    return analyze(load_study(directory / "first"), quick=True)


def test_an_effect_replicates_and_new_labels_change_only_the_second_cohorts_results(tmp_path):
    tables = analyze_cohorts(tmp_path).tables
    assert tables["external_couplings"]["outcome"].tolist() == ["supported"] * 2
    scores = pd.read_csv(tmp_path / "first" / "results" / "external_validation.csv")
    assert scores.query("is_headline and metric == 'auc'")["estimate"].item() > 0.95

    swapped = analyze_cohorts(tmp_path, kinds=("plain", "echoing"), tasks={}).tables
    assert swapped["external_couplings"]["outcome"].tolist() == ["contradicted"] * 2
    assert swapped["external_validation"].query("is_headline and metric == 'auc'")["estimate"].item() < 0.05
    for name in ("coupling_effects", "scores"):
        pd.testing.assert_frame_equal(swapped[name], tables[name])
    pd.testing.assert_frame_equal(
        *(each["external_couplings"].loc[:, :"first_ci_high"] for each in (tables, swapped))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "the same transcript as this study, or a lightly edited copy, for `0 .there 0.`"),
        ({"max_rating": 0.9}, "differ in `norms`"),
        ({"signals": ["valence"]}, "differ in `signals`: arousal, valence in this study, and valence in"),
        (
            {"tasks": {"echo": {"negative": {"kind": "echoing"}, "positive": {"kind": "plain"}}}},
            "`positive` class",
        ),
        ({"sessions": "absent.csv"}, "In the second cohort .*absent.csv"),
    ],
)
def test_cohorts_that_overlap_or_were_measured_differently_are_rejected(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        analyze_cohorts(tmp_path, **options)
