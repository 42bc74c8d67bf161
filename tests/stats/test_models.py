import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from turnlens.stats.classifiers.models import LINEAR_SVM, MODELS, Split, make_models


def make_ill_conditioned_split(seed, rows, columns):
    """Make heavy-tailed columns, at random with a constant, a copied, a tiny and a separating one."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows + 12) % 3 == 0
    values = rng.f(1, 8, (rows + 12, columns))
    for special in (0.3, values[:, 0], values[:, 0] * 1e-6, labels + rng.random(len(labels)) / 9):
        if rng.random() < 0.4:
            values[:, rng.integers(columns)] = special
    return Split(values[:rows], labels[:rows], values[rows:], np.arange(columns))


SPLITS = st.builds(
    make_ill_conditioned_split, st.integers(0, 10_000), st.integers(6, 130), st.integers(1, 170)
)


@settings(max_examples=30)
@given(SPLITS)
def test_svm_equals_linear_svc(split):
    sizes = np.unique(np.linspace(1, len(split.columns), 3).astype(int))
    actual = LINEAR_SVM.fit_grid(split, sizes)[0]
    for (size_index, setting), _ in np.ndenumerate(actual[:, :, 0]):
        train, test = split.train[:, : sizes[size_index]], split.test[:, : sizes[size_index]]
        weight = "balanced" if setting % 2 else None
        svc = LinearSVC(C=10.0 ** (setting // 2 - 3), class_weight=weight, dual=False, tol=1e-10)
        expected = make_pipeline(StandardScaler(), svc).fit(train, split.labels).decision_function(test)
        assert actual[size_index, setting] == pytest.approx(expected, abs=0.02, rel=0.01)
    last = LINEAR_SVM.fit_weights(split, 7)
    assert last == pytest.approx(svc.coef_[0], abs=2e-3)


@given(st.integers(0, 10_000), st.integers(5, 400), st.integers(1, 320))
def test_svm_converges_on_ill_conditioned_data(seed, rows, columns):
    sizes = np.unique(np.linspace(1, columns, 10).astype(int))
    assert np.isfinite(LINEAR_SVM.fit_grid(make_ill_conditioned_split(seed, rows, columns), sizes)[0]).all()


@pytest.mark.parametrize("rows", [38, 104, 2466])
def test_svm_stops_when_the_initial_gradient_is_zero(rows):
    """The gradient starts at 0, so no share of it can be reached."""
    split = Split(np.full((rows, 1), 0.3), np.arange(rows) < rows // 3, np.zeros((1, 1)), np.arange(1))
    assert LINEAR_SVM.fit_grid(split, np.array([1]))[0][0, 1::2] == pytest.approx(0, abs=1e-4)


@given(SPLITS.filter(lambda split: np.ptp(split.train[:, 0]) > 0))
def test_naive_bayes_equals_gaussian_nb(split):
    sizes = np.array([1, len(split.columns)])
    for size, actual in zip(sizes, MODELS["gnb"].fit_grid(split, sizes)[0], strict=True):
        fitted = GaussianNB().fit(split.train[:, :size], split.labels)
        joint = fitted.predict_joint_log_proba(split.test[:, :size])
        assert actual[0] == pytest.approx(joint[:, 1] - joint[:, 0], rel=1e-6, abs=1e-6)


def test_constant_features_leave_naive_bayes_at_the_prior():
    split = Split(np.full((9, 2), 0.1), np.arange(9) < 3, np.full((1, 2), 0.1), np.arange(2))
    assert MODELS["gnb"].fit_grid(split, np.array([2]))[0].item() == pytest.approx(np.log(3 / 6))


@pytest.mark.parametrize(
    ("name", "estimator_class"), [("dt", DecisionTreeClassifier), ("rf", RandomForestClassifier)]
)
@pytest.mark.parametrize("seed", range(4))
def test_trees_equal_scikit_learns_estimators(name, estimator_class, seed):
    split = make_ill_conditioned_split(seed, 60 + seed, 1 + 13 * seed)
    (model,) = make_models([name], seed)
    score, predicted = model.fit_grid(split, np.array([len(split.columns)]))
    for setting, criterion in enumerate(model.settings):
        fitted = estimator_class(criterion=criterion, random_state=seed).fit(split.train, split.labels)
        assert score[0, setting] == pytest.approx(fitted.predict_proba(split.test) @ [-1, 1])
        assert (predicted[0, setting] == fitted.predict(split.test)).all()


def test_a_users_classifier_is_seeded_by_the_study():
    split, sizes = make_ill_conditioned_split(0, 60, 9), np.array([9])
    first, again = (
        make_models([RandomForestClassifier(5)], 3)[0].fit_grid(split, sizes)[0] for _ in range(2)
    )
    assert (first == again).all()
