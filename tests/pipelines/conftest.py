import pytest

from dataval.readers import batches
from dataval.readers.text import file as text


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgres", "duck", "mariadb"])
def any_server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CELLS", 400)
    monkeypatch.setattr(text, "CHUNK_BYTES", 1000)
