import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Return the directory of real corpora and format samples, which is not part of the project."""
    directory = os.environ.get("TURNLENS_SHARED")
    if not directory:
        pytest.skip("TURNLENS_SHARED does not name the directory of real data")
    return Path(directory)
