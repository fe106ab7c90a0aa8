"""Visitors' work, kept on the server under random tokens so that it survives a refresh."""

import secrets
import threading
import time

from dataval.errors import DatavalError
from dataval.ui.state.app_state import AppState
from dataval.ui.state.saved_drafts import SavedDrafts
from dataval.workspace import Workspace

IDLE_SECONDS = 4 * 3600
AWAY_SECONDS = 1800
"""After this long, a visitor's files may be let go to make room for someone else's."""
MOST_BYTES = 2 * 2**30
MOST_VISITORS = 500


class StateStore:
    def __init__(self) -> None:
        self._states: dict[str, AppState] = {}
        """Least recently seen first."""
        self._lock = threading.Lock()

    def find(self, token: str | None, owner: str | None = None) -> tuple[str, AppState]:
        """A token that is not known gets new work under a new token: nobody can choose their own."""
        with self._lock:
            if token is None or token not in self._states or self._states[token].owner != owner:
                token, state = _restored(token, owner) or _new(owner)
            else:
                state = self._states.pop(token)
            self._states[token], state.last_seen = state, time.monotonic()
        return token, state

    def others(self, state: AppState) -> list[AppState]:
        with self._lock:
            return [other for other in self._states.values() if other is not state]

    def sweep(self) -> None:
        """Forget idle work. Then, while too much is held, let go of what can be worked out again."""
        with self._lock:
            self._states = {
                token: state for token, state in self._states.items() if state.idle_for < IDLE_SECONDS
            }
            # Visits that began no work go first, and the visitor of the moment stays.
            oldest = sorted(list(self._states)[:-1], key=lambda token: self._states[token].is_begun)
            for token in oldest[: max(len(self._states) - MOST_VISITORS, 0)]:
                del self._states[token]
            states = list(self._states.values())
        for state in states[:-1]:
            if sum(each.size for each in states) > MOST_BYTES:
                state.forget_results()

    def make_room(self, state: AppState, size: int) -> None:
        """Before an upload of this size. Nobody who is at work loses a file to it."""
        if size > MOST_BYTES // 2:
            raise DatavalError(f"Drop at most {MOST_BYTES >> 21:,} MB at a time, or use the command line.")
        others = self.others(state)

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


def _new(owner: str | None) -> tuple[str, AppState]:
    token, workspace = secrets.token_urlsafe(18), Workspace.default()
    return token, AppState(workspace, owner, SavedDrafts(workspace, token, owner))


def _restored(token: str | None, owner: str | None) -> tuple[str, AppState] | None:
    workspace = Workspace.default()
    if token is None or not (drafts := (saved := SavedDrafts(workspace, token, owner)).restore()):
        return None
    state = AppState(workspace, owner, saved)
    for draft in reversed(drafts):
        state.choose(draft)
    state.notices = [
        "The server was restarted, or your files expired. Your draft is kept: drop the file again."
    ]
    return token, state
