"""Cross-validation of the classifiers on session-level features, with scores and permutation tests."""
