import pytest

from memory.jobs.registry import embedding
from tests.learning.meaning import tiny_model


@pytest.fixture
def model(settings, tmp_path):
    folder = tiny_model.write(tmp_path / "tiny")
    settings.EMBEDDINGS = str(folder)
    return folder


@pytest.fixture
def embed(desk):
    """Gives the job a turn."""

    def turn():
        assert embedding.work(desk.account, {}) == []

    return turn
