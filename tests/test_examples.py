"""Every example in a docstring runs, in a directory that holds a small study named my-study."""

import doctest
import importlib
import inspect
import re
import runpy
import shutil
import tomllib
from pathlib import Path

import joblib
import pytest

ROOT = Path(__file__).parent.parent
PACKAGE_DIRECTORIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
    "package-dir"
]
MODULE_NAMES = [
    ".".join(["turnlens", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")
    for directory in PACKAGE_DIRECTORIES.values()
    for path in sorted((ROOT / directory).rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.fixture(scope="module")
def example_study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("example")
    runpy.run_path(str(ROOT / "tests" / "test_snapshot.py"))["write_study"](directory)
    return directory


@pytest.fixture(autouse=True)
def working_directory(example_study, tmp_path, monkeypatch):
    shutil.copytree(example_study, tmp_path / "my-study")
    monkeypatch.chdir(tmp_path)
    with joblib.parallel_config(n_jobs=1):
        yield


@pytest.mark.parametrize("name", MODULE_NAMES)
def test_docstring_examples(name):
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    result = doctest.testmod(importlib.import_module(name), optionflags=flags)
    assert result.attempted > 0
    assert result.failed == 0


def test_python_manual_runs_and_its_claims_hold():
    """Run the blocks of docs/python.md in order, with a cluster in this process."""
    distributed = pytest.importorskip("dask.distributed")
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    *blocks, cluster_block = re.findall(r"(?ms)^```python\n(.*?)^```", manual)
    Path("my-study/study.yml").write_text(Path("my-study/study.yml").read_text() + "models: [gnb]\n")
    names = {}
    exec("\n".join(blocks), names)
    assert "Draft" in names["page"].read_text(encoding="utf-8")
    assert names["tables"]["coupling_effects"].equals(names["effects"])
    assert set(names["scores"]["model"]) == {"gnb", "Pipeline"}
    assert names["result"].verdict == "clear"

    shutil.rmtree("my-study/results")
    with distributed.LocalCluster(
        1, processes=False, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        exec(cluster_block.replace('"tcp://scheduler:8786"', "cluster"), names | {"cluster": cluster})
    assert names["analyze"](names["study"]).tables["scores"].equals(names["tables"]["scores"])

    stats = importlib.import_module("turnlens.stats")
    for name, arguments in re.findall(r"(?m)^\| `(\w+)\((.*?)\)`", manual):
        documented = [argument.split("=")[0] for argument in arguments.split(", ")]
        assert list(inspect.signature(getattr(stats, name)).parameters)[: len(documented)] == documented
