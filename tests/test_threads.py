from threading import Event

import pytest

from dataval.support.threads import map_ahead, read_ahead


@pytest.mark.parametrize(
    "ahead", [lambda work: read_ahead(map(work, range(9))), lambda work: map_ahead(work, range(9))]
)
def test_an_abandoned_reading_is_closed_without_waiting_for_its_thread(ahead):
    begun, closed, finished = Event(), Event(), Event()

    def work(item):
        if item:
            begun.set()
            closed.wait(5)
            finished.set()

    items = ahead(work)
    next(items)
    begun.wait()
    items.close()
    assert not finished.is_set()
    closed.set()
