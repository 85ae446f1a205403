import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SCOREWIRE_TEST_DATA")
    if not folder:
        pytest.skip("SCOREWIRE_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()
