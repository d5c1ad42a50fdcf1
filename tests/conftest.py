import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """The canvas stores long studies in the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets that KIEDRA_DATA names."""
    folder = os.environ.get("KIEDRA_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set KIEDRA_DATA to the folder of public data sets")
    return Path(folder)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file of this name, and return its path."""

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
