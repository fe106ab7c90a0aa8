"""Visitors' work, kept on the server under random tokens so that it survives a refresh."""

import secrets
import threading
import time

from dataval.ui.state.work import Work
from dataval.workspace import Workspace

IDLE_SECONDS = 4 * 3600
MOST_UPLOADED_BYTES = 2 * 2**30
MOST_VISITORS = 500


class Store:
    def __init__(self) -> None:
        self._works: dict[str, Work] = {}
        self._lock = threading.Lock()

    def find(self, token: str | None, owner: str | None = None) -> tuple[str, Work]:
        """A token that is not known gets new work under a new token: nobody can choose their own."""
        with self._lock:
            if token is None or token not in self._works or self._works[token].owner != owner:
                token = secrets.token_urlsafe(18)
                self._works[token] = Work(Workspace.default(), owner)
            work = self._works[token] = self._works.pop(token)
            work.last_seen = time.monotonic()
        self.sweep()
        return token, work

    def sweep(self) -> None:
        """Forget idle work, then the least recently seen while there is too much."""
        with self._lock:
            cutoff = time.monotonic() - IDLE_SECONDS
            self._works = {token: work for token, work in self._works.items() if work.last_seen > cutoff}
            size = sum(work.size for work in self._works.values())
            # Visits that began no work go first, and the visitor of the moment stays.
            for token in sorted(list(self._works)[:-1], key=lambda token: self._works[token].is_begun):
                if len(self._works) > MOST_VISITORS or (
                    size > MOST_UPLOADED_BYTES and self._works[token].size
                ):
                    size -= self._works.pop(token).size
