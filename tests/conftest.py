import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets that KIEDRA_DATA names."""
    folder = os.environ.get("KIEDRA_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set KIEDRA_DATA to the folder of public data sets")
    return Path(folder)
