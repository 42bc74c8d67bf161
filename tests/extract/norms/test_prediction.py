import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from turnlens.extract.norms import embedding, load_default_norms, prediction, read_norms
from turnlens.extract.norms.custom import read_lexicon
from turnlens.extract.norms.published import load_published_ratings
from turnlens.extract.problems import InputError


def rate_valence(words):
    ratings = load_default_norms(words)
    return ratings[ratings["signal"] == "valence"].set_index("word")


def test_unrated_content_words_are_predicted_in_the_right_direction():
    rated = rate_valence(["joyfully", "horribly", "toy"])
    assert rated["source"].to_dict() == {"horribly": "predicted", "joyfully": "predicted", "toy": "exact"}
    assert rated["value"]["horribly"] < 0 < rated["value"]["joyfully"]


def test_function_words_names_and_non_words_are_never_predicted():
    words = ["the", "because", "very", "emma", "emma's", "aaliyah", "gira", "zxqv", "they're", "1234"]
    assert "predicted" not in set(load_default_norms(words)["source"])


def test_the_forms_of_a_word_share_a_prediction():
    assert rate_valence(["sandcastle", "sandcastles", "sandcastle's"])["value"].tolist()[1:] == 2 * [
        rate_valence(["sandcastle"])["value"].item()
    ]


def test_vectors_do_not_depend_on_the_batch_or_the_cores(monkeypatch):
    words = load_published_ratings().index[::150].tolist()
    batch_vectors = embedding.embed_words(words)
    monkeypatch.setattr(embedding, "cpu_count", lambda: 1)
    assert np.array_equal(
        np.vstack([embedding.embed_words([word]) for word in words[:20]]), batch_vectors[:20]
    )
    assert np.array_equal(embedding.embed_words(words[::-1]), batch_vectors[::-1])


@pytest.fixture
def recorded_fits(tmp_path, monkeypatch):
    """Use an empty cache, and return a list that records each fit."""
    fits = []

    def record_fit(lexicon, progress):
        fits.append(progress)
        return {signal: np.zeros(387) for signal in lexicon}

    monkeypatch.setattr(prediction, "get_cache_directory", lambda: tmp_path)
    monkeypatch.setattr(prediction, "fit_weights", record_fit)
    prediction.load_default_weights.cache_clear()
    yield fits
    prediction.load_default_weights.cache_clear()


def test_the_fit_is_made_once_and_holds_nothing_of_a_study(recorded_fits, tmp_path):
    load_default_norms(["sandcastle"])
    (cache_file,) = tmp_path.iterdir()
    before = cache_file.read_bytes()
    prediction.load_default_weights.cache_clear()
    load_default_norms(["joyfully"])
    assert len(recorded_fits) == 1
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
    assert b"sandcastle" not in before


def test_a_damaged_cache_is_fitted_again(recorded_fits, tmp_path):
    prediction.load_default_weights()
    (cache_file,) = tmp_path.iterdir()
    cache_file.write_bytes(cache_file.read_bytes()[:100])
    prediction.load_default_weights.cache_clear()
    assert "valence" in prediction.load_default_weights()
    assert len(recorded_fits) == 2


@pytest.fixture
def offline(monkeypatch):
    def raise_connection_error(*_, **__):
        raise OSError("no connection")

    load_default_norms(["sandcastle"])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", raise_connection_error)
    embedding._get_model.cache_clear()


def test_a_later_run_asks_the_hub_for_nothing(offline):
    assert rate_valence(["sandcastle"])["source"].item() == "predicted"


def test_without_the_model_it_stops_and_names_the_setting(offline, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    with pytest.raises(InputError, match="predict_norms: false"):
        load_default_norms(["sandcastle"])
    assert len(load_default_norms(["dog"])) == 6


def test_custom_norms_are_extended_only_on_request(shared, tmp_path):
    glasgow = read_lexicon(shared / "norms/glasgow.csv")[0][["concreteness"]]
    glasgow.iloc[::6].to_csv(path := tmp_path / "norms.csv")
    unseen = glasgow.index[3::24]
    assert "predicted" not in set(read_norms(path, unseen)[0]["source"])
    extended = read_norms(path, unseen, predict=True)[0].query("source == 'predicted'").set_index("word")
    assert extended["value"].corr(glasgow["concreteness"]) > 0.7


def test_a_few_ratings_are_not_extended(tmp_path):
    pd.DataFrame({"word": ["dog", "cat"], "valence": [0.5, 0.4]}).to_csv(
        path := tmp_path / "n.csv", index=False
    )
    with pytest.raises(InputError, match="Only 2 English content words"):
        read_norms(path, ["sandcastle"], predict=True)
