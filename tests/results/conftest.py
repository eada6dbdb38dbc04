import pytest

from lvpipe.results.store import FolderStore


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "results [1]")
