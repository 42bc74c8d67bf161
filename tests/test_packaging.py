import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def package_of(folder):
    return ".".join(["turnlens", *folder.relative_to(ROOT).parts])


def source_files():
    folders = [ROOT / folder for folder in SETUPTOOLS["package-dir"].values()]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if "__pycache__" not in path.parts and path.name != ".DS_Store"]


def test_every_package_is_listed():
    """An editable install finds an unlisted package, and a wheel lacks it."""
    packages = {package_of(path.parent) for path in source_files() if path.suffix == ".py"}
    assert packages == set(SETUPTOOLS["packages"])


def test_every_data_file_is_listed():
    listed = {
        path
        for package, patterns in SETUPTOOLS["package-data"].items()
        for pattern in patterns
        for name in (SETUPTOOLS["packages"] if package == "*" else [package])
        for path in ROOT.joinpath(*name.split(".")[1:]).glob(pattern)
    }
    assert {path for path in source_files() if path.suffix != ".py"} <= listed
