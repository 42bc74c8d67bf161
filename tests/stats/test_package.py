import subprocess
import sys

PROGRAM = """
import importlib, pkgutil, sys, types
import turnlens.stats as stats
import turnlens.stats.balance, turnlens.stats.feature_sets, turnlens.stats.series
stats.Plan()
assert not {"numba", "sklearn"} & set(sys.modules)
for module in pkgutil.iter_modules(stats.__path__):
    importlib.import_module(f"turnlens.stats.{module.name}")
assert not [name for name in stats.__all__ if isinstance(getattr(stats, name), types.ModuleType)]
"""


def test_plan_loads_no_numba_and_no_module_shadows_a_public_function():
    assert subprocess.run([sys.executable, "-c", PROGRAM], check=False).returncode == 0
