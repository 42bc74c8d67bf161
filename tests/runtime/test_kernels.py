import os
import subprocess
import sys

import pytest

KERNEL = """
from turnlens.runtime.kernels import compile_kernel
from .settings import FACTOR

@compile_kernel()
def scale_value(value):
    return FACTOR * value
"""
SCRIPT = """
import importlib, sys
from pathlib import Path
from turnlens.runtime import fingerprint

def run_kernel():
    for name in [name for name in sys.modules if name.startswith("sample")]:
        del sys.modules[name]
    fingerprint.compute_module_fingerprint.cache_clear()
    from sample.kernel import scale_value
    print(scale_value(10), len(scale_value.stats.cache_hits))

run_kernel()
"""


@pytest.fixture
def run_script(tmp_path):
    """Write a package whose kernel reads a constant that is two imports away."""
    package = tmp_path / "sample"
    package.mkdir()
    (package / "kernel.py").write_text(KERNEL)
    (package / "settings.py").write_text("from .constants import FACTOR")
    (package / "constants.py").write_text("FACTOR = 2")

    def run_statements(*statements, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-B", "-c", SCRIPT + "\n".join(statements)]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment | variables, text=True)
        return output.splitlines()

    return run_statements


def test_cache_is_reused_until_an_imported_module_or_an_entry_changes(run_script):
    output = run_script(
        "Path('sample/unrelated.py').write_text('x = 1'); run_kernel()",
        "Path('sample/constants.py').write_text('FACTOR = 3'); run_kernel()",
        "(entry,) = Path().rglob('*.nbc'); entry.write_bytes(entry.read_bytes() + b'.'); run_kernel()",
    )
    assert output == ["20 0", "20 1", "30 0", "30 0"]


def test_kernel_runs_without_a_writable_cache_directory(run_script, tmp_path):
    blocker = tmp_path / "sample" / "__pycache__"
    blocker.write_text("")  # Unlike a permission, a file in the way also stops the superuser.
    assert run_script(HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == ["20 0"]
