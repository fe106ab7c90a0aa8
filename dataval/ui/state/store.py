"""Visitors' work, kept on the server under random tokens so that it survives a refresh."""

import secrets
import threading
import time

from dataval.errors import DatavalError
from dataval.ui.state.saved_drafts import SavedDrafts
from dataval.ui.state.work import Work
from dataval.workspace import Workspace

IDLE_SECONDS = 4 * 3600
AWAY_SECONDS = 1800
"""After this long, a visitor's files may be let go to make room for someone else's."""
MOST_BYTES = 2 * 2**30
MOST_VISITORS = 500


class Store:
    def __init__(self) -> None:
        self._works: dict[str, Work] = {}
        """Least recently seen first."""
        self._lock = threading.Lock()

    def find(self, token: str | None, owner: str | None = None) -> tuple[str, Work]:
        """A token that is not known gets new work under a new token: nobody can choose their own."""
        with self._lock:
            if token is None or token not in self._works or self._works[token].owner != owner:
                token, work = _restored(token, owner) or _new(owner)
            else:
                work = self._works.pop(token)
            self._works[token], work.last_seen = work, time.monotonic()
        return token, work

    def others(self, work: Work) -> list[Work]:
        with self._lock:
            return [other for other in self._works.values() if other is not work]

    def sweep(self) -> None:
        """Forget idle work. Then, while too much is held, let go of what can be worked out again."""
        with self._lock:
            self._works = {token: work for token, work in self._works.items() if work.idle_for < IDLE_SECONDS}
            # Visits that began no work go first, and the visitor of the moment stays.
            oldest = sorted(list(self._works)[:-1], key=lambda token: self._works[token].is_begun)
            for token in oldest[: max(len(self._works) - MOST_VISITORS, 0)]:
                del self._works[token]
            works = list(self._works.values())
        for work in works[:-1]:
            if sum(each.size for each in works) > MOST_BYTES:
                work.forget_results()

    def make_room(self, work: Work, size: int) -> None:
        """Before an upload of this size. Nobody who is at work loses a file to it."""
        if size > MOST_BYTES // 2:
            raise DatavalError(f"Drop at most {MOST_BYTES >> 21:,} MB at a time, or use the command line.")
        others = self.others(work)

        def is_full() -> bool:
            return size + sum(other.size for other in others) > MOST_BYTES

        for other in others:
            if is_full():
                other.forget_results()
        for other in others:
            if is_full() and other.idle_for > AWAY_SECONDS:
                other.forget_files()
        if is_full():
            raise DatavalError("The server's memory is taken by other people's files. Try again later.")


def _new(owner: str | None) -> tuple[str, Work]:
    token, workspace = secrets.token_urlsafe(18), Workspace.default()
    return token, Work(workspace, owner, SavedDrafts(workspace, token, owner))


def _restored(token: str | None, owner: str | None) -> tuple[str, Work] | None:
    workspace = Workspace.default()
    if token is None or not (drafts := (saved := SavedDrafts(workspace, token, owner)).restore()):
        return None
    work = Work(workspace, owner, saved)
    for draft in reversed(drafts):
        work.choose(draft)
    work.notices = [
        "The server was restarted, or your files expired. Your draft is kept: drop the file again."
    ]
    return token, work
