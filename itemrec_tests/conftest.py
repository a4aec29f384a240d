import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real logs that ITEMREC_TEST_DATA names."""
    if not (folder := os.environ.get("ITEMREC_TEST_DATA")):
        pytest.skip("ITEMREC_TEST_DATA is not set")
    return Path(folder)
