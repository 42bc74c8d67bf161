"""turnlens's times against plain statsmodels and scikit-learn, as ratios within one run.

    python benchmarks/speed.py goals|commands|calls|simd|scale [PERMUTATIONS]

Run it on an idle machine, in the activated environment. `commands` needs the corpora of examples/.
Every study is made afresh in a temporary directory, so nothing of it is cached.
"""

import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numba
import numpy as np
import pandas as pd
import plain_script
import psutil
import yaml
from sklearn_nested import run_nested_search
from threadpoolctl import threadpool_limits
from turnlens.extract.simulate import simulated_signals
from turnlens.stats import Plan, anova, check_rivals, compare_couplings, evaluate, granger, measure
from turnlens.stats.classifiers import svm
from turnlens.stats.resampling import build_sample, shuffle_labels
from turnlens.stats.scoring.cross_validation import compute_null_scores, draw_folds, make_permuted_models
from turnlens.stats.scoring.task_features import build_granger_matrix

EXAMPLES = Path(__file__).parents[1] / "examples"
# Makes numba and OpenBLAS emit the code of a processor without AVX-512.
AVX2_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENBLAS_CORETYPE": "Haswell",
}


def measure_seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run_command(command: str, directory: Path, **environment: str) -> tuple[float, float]:
    """Run a command, and return its seconds and the peak gigabytes of it and its workers together."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(
            command.split(), cwd=directory, env=os.environ | environment, stdout=log, stderr=log
        )
        while not psutil.wait_procs([process], timeout=0.5)[0]:
            with contextlib.suppress(psutil.Error):  # A worker may end while it is being looked at.
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
        log.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{log.read()[-2000:]}")
    return time.perf_counter() - started, peak / 1e9


def create_simulated_study(directory: Path, options: str = "") -> Path:
    run_command(f"turnlens simulate {directory.name} {options}", directory.parent)
    return directory


def copy_example_study(name: str, directory: Path) -> Path:
    directory.mkdir()
    settings = yaml.load((EXAMPLES / name / "study.yml").read_text(), yaml.BaseLoader)
    for key in ("transcripts", "sessions"):
        settings[key] = str((EXAMPLES / name / settings[key]).resolve())
    (directory / "study.yml").write_text(yaml.safe_dump(settings))
    return directory


def delete_outputs(directory: Path) -> None:
    for name in ("results", "_output", ".quarto"):
        shutil.rmtree(directory / name, ignore_errors=True)


@threadpool_limits.wrap(1)
def measure_kernels() -> list[tuple[str, float, float]]:
    signals, sheet = simulated_signals(seed=7)
    granger(signals.head(5000))  # Loads the compiled code.
    wide = signals.dropna(subset="exchange").pivot(
        index=["session", "exchange"], columns=["role", "signal"], values="value"
    )
    sessions = sheet["session"][:20]
    reference_seconds = measure_seconds(
        lambda: [plain_script.run_granger_tests(name, wide.loc[name], 5) for name in sessions]
    ) / len(sessions)
    rows = [
        (
            "Granger tests, a session, one core",
            measure_seconds(lambda: granger(signals)) / len(sheet),
            reference_seconds,
        )
    ]

    kept = (sheet["disclosure"] == "no").to_numpy()
    f = np.nan_to_num(granger(signals)["f"].to_numpy().reshape(len(sheet), -1)[kept])
    sample, matrix = build_sample(sheet["transgression"][kept] == "no"), build_granger_matrix(f, Plan())
    permuted = shuffle_labels(sample, np.random.default_rng(0))
    folds = draw_folds(permuted, np.random.default_rng(0))

    def run_permutations(count: int) -> None:
        compute_null_scores(matrix, sample, make_permuted_models(Plan()), 1, range(count), ("nested",))

    run_permutations(1)
    reference_seconds = measure_seconds(
        lambda: [run_nested_search(f, permuted.labels, folds, name, 5) for name in ("gnb", "lsvm")]
    )
    return [
        *rows,
        (
            "one nested permutation, one core",
            measure_seconds(lambda: run_permutations(200)) / 200,
            reference_seconds,
        ),
    ]


def measure_goals(temporary_path: Path) -> pd.DataFrame:
    """Time the default study with this processor's code and with AVX2's, against the plain script."""
    warmup = create_simulated_study(temporary_path / "warmup", "--sessions 40")
    study, seconds = create_simulated_study(temporary_path / "default"), {}
    for processor, environment in (("AVX2", AVX2_ENVIRONMENT), ("native", {})):
        delete_outputs(warmup)
        run_command("turnlens report --quick", warmup, **environment)  # Compiles the kernels.
        for work, options in (("draft", "--profile quick"), ("whole report", "")):
            delete_outputs(study)
            seconds[f"{work}, {processor}"] = run_command(f"quarto render {options}", study, **environment)[0]
    (study / "introduction.md").write_text("New wording.\n")
    seconds["new wording"] = run_command("quarto render", study)[0]
    seconds["turnlens --help"] = run_command("turnlens --help", study)[0]

    tables: dict[str, pd.DataFrame] = {}
    plain = measure_seconds(lambda: tables.update(plain_script.compute_reference_tables(study)))
    print(plain_script.compare_tables(study, tables).to_string(index=False), end="\n\n")
    rows = [*((work, value, plain) for work, value in seconds.items()), *measure_kernels()]
    table = pd.DataFrame(rows, columns=["work", "turnlens", "reference"])
    return table.assign(ratio=table["turnlens"] / table["reference"])


def measure_commands(temporary_path: Path) -> pd.DataFrame:
    studies = {"simulated": create_simulated_study(temporary_path / "simulated", "--seed 7")}
    studies |= {name: copy_example_study(name, temporary_path / name) for name in ("maptask", "enni")}
    times = {}
    for name, study in studies.items():
        for command in ("check", "extract", "report --quick"):
            delete_outputs(study)
            times[command, name] = run_command(f"turnlens {command}", study)[0]
        for command in ("analyze", "report", "verify"):
            times[f"then {command}", name] = run_command(f"turnlens {command}", study)[0]
    return pd.Series(times).unstack(sort=False).reset_index(names="command")


def time_calls(session_count: int) -> dict[str, float]:
    """Time the documented calls of `turnlens.stats` on one core, with the fast models and 19 permutations."""
    signals, sheet = simulated_signals(seed=11, sessions=session_count)
    sheet = sheet.assign(task="t", label=sheet["transgression"] == "no", group=sheet["session"])
    turns = signals.drop_duplicates(["session", "turn"]).assign(words=1)
    plan = Plan(models=("gnb", "lsvm"), permutations=19, weight_draws=0)
    tables = measure(signals, turns, sheet, {}, plan)
    features = pd.DataFrame(tables["granger"]["f"].to_numpy().reshape(len(tables["samples"]), -1))
    calls = {
        "granger": lambda: granger(signals),
        "compare_couplings": lambda: compare_couplings(signals, sheet, "label"),
        "anova": lambda: anova(features, tables["samples"]["label"]),
        "measure": lambda: measure(signals, turns, sheet, {}, plan),
        "evaluate": lambda: evaluate(tables, plan),
        "check_rivals": lambda: check_rivals(signals, tables["samples"], {}, plan),
    }
    with joblib.parallel_config(n_jobs=1):
        return {name: measure_seconds(call) for name, call in calls.items()}


def measure_calls(_: Path) -> pd.DataFrame:
    time_calls(20)  # Loads the compiled code.
    return pd.DataFrame({count: time_calls(count) for count in (20, 200, 2000)}).reset_index(names="call")


def measure_scaling(temporary_path: Path) -> pd.DataFrame:
    """Time large studies, by default with 99 permutations, whose cost is proportional to their number."""
    permutations = int(sys.argv[2]) if sys.argv[2:] else 99
    studies = {
        f"{n} sessions": create_simulated_study(temporary_path / f"s{n}", f"--sessions {n}")
        for n in (30, 200, 2000)
    }
    studies["200 sessions, ten times as long"] = _create_lengthened_study(
        studies["200 sessions"], temporary_path / "long"
    )
    rows = []
    for name, study in studies.items():
        with (study / "study.yml").open("a") as settings:
            settings.write(f"\npermutations: {permutations}\n")
        rows += [
            (name, step, *run_command(f"turnlens {step}", study)) for step in ("extract", "analyze", "report")
        ]
    return pd.DataFrame(rows, columns=["study", "command", "seconds", "peak_gb"])


def _create_lengthened_study(source: Path, directory: Path) -> Path:
    """Create a study that repeats each interview ten times, as one table of timed turns."""
    run_command("turnlens extract", source)
    turns = pd.read_csv(source / "results" / "turns.csv").rename(columns={"role": "speaker"})
    delete_outputs(source)
    span = turns.groupby("session")["end"].transform("max") + 1
    copies = [turns.assign(start=turns["start"] + n * span, end=turns["end"] + n * span) for n in range(10)]
    table = pd.concat(copies).sort_values(["session", "start"]).fillna({"text": "[nods]"})
    directory.mkdir()
    table[["session", "phase", "speaker", "start", "end", "text"]].to_csv(
        directory / "turns.csv", index=False
    )
    settings = yaml.load((source / "study.yml").read_text(), yaml.BaseLoader)
    del settings["simulated"]
    settings |= {"transcripts": "turns.csv", "sessions": str(source / "sessions.csv")}
    (directory / "study.yml").write_text(
        yaml.safe_dump(settings | {"speakers": {"adult": "adult", "child": "child"}})
    )
    return directory


@numba.njit
def repeat_product(uses_blas: bool, matrix: np.ndarray, lanes: np.ndarray, out: np.ndarray) -> None:
    for _ in range(20_000):
        if uses_blas:
            np.dot(matrix.T, lanes, out)
        else:
            svm._multiply_transposed(matrix, lanes, len(matrix), len(out), out)


@threadpool_limits.wrap(1)
def measure_simd(_: Path) -> pd.DataFrame:
    """Time the L-SVM's matrix product against BLAS, in the vector width that the environment selects."""
    rng, rows = np.random.default_rng(0), []
    for column_count in (12, 48, 162):
        shapes = (126, column_count), (126, svm.LANE_COUNT), (column_count, svm.LANE_COUNT)
        arrays = [svm._allocate_aligned(*shape) for shape in shapes]
        for array in arrays:
            array[:] = rng.normal(size=array.shape)
        simd_seconds, blas_seconds = (
            min(measure_seconds(partial(repeat_product, uses_blas, *arrays)) for _ in range(3))
            for uses_blas in (False, True)
        )
        rows.append((column_count, blas_seconds / simd_seconds))
    return pd.DataFrame(rows, columns=["columns", "BLAS / simd.py"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        part = {
            "goals": measure_goals,
            "commands": measure_commands,
            "calls": measure_calls,
            "scale": measure_scaling,
            "simd": measure_simd,
        }[sys.argv[1]]
        print(part(Path(temporary)).to_string(index=False, float_format="{:.4g}".format))
