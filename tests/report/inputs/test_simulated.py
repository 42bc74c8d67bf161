import shutil
from pathlib import Path

import pytest
from turnlens.extract.problems import InputError
from turnlens.report.inputs.simulated_data import refresh_simulation
from turnlens.report.scaffold.simulation import simulate_study
from turnlens.report.storage.cache import compute_fingerprint
from turnlens.report.study import load_study


def change_seed(study, old, new):
    path = study.directory / "study.yml"
    path.write_text(path.read_text().replace(f"seed: {old}", f"seed: {new}"))
    return load_study(study.directory)


def test_the_files_follow_the_settings(tmp_path):
    study = simulate_study(tmp_path, seed=3, sessions=2)
    first = compute_fingerprint(study.transcripts)
    refresh_simulation(change_seed(study, 3, 4))
    assert compute_fingerprint(study.transcripts) != first
    shutil.rmtree(study.transcripts)
    refresh_simulation(change_seed(study, 4, 3))
    assert compute_fingerprint(study.transcripts) == first


def test_edited_files_are_kept_and_never_pass_for_new_settings(tmp_path):
    study = simulate_study(tmp_path, sessions=2)
    (study.transcripts / "mine.txt").write_text("Q: hello\nA: hi\n")
    edited = compute_fingerprint(study.transcripts)
    assert [problem.severity for problem in refresh_simulation(study)] == ["warning"]
    with pytest.raises(InputError, match="delete `simulated`"):
        refresh_simulation(change_seed(study, 1, 2))
    assert compute_fingerprint(study.transcripts) == edited


def test_a_real_study_is_left_alone(lab):
    before = compute_fingerprint(lab.directory)
    with pytest.raises(InputError, match="Nothing was changed"):
        simulate_study(lab.directory, sessions=2)
    assert compute_fingerprint(lab.directory) == before


def test_the_repository_holds_the_default_simulated_study(tmp_path):
    study_text = (simulate_study(tmp_path, sessions=2).directory / "study.yml").read_text()
    assert (
        study_text.replace("sessions: 2", "sessions: 200")
        == (Path(__file__).parents[3] / "study.yml").read_text()
    )
