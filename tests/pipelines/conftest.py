import pytest

from dataval.readers import source, text


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(source, "BATCH_CELLS", 400)
    monkeypatch.setattr(text, "CHUNK_BYTES", 1000)
