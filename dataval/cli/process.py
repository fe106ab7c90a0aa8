"""The command as a process: its exit status, its signals, and standard streams that may fail."""

import errno
import io
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from dataval.errors import WriteError

PASSED, HAS_ERRORS, COULD_NOT_RUN, INTERRUPTED = 0, 1, 2, 130

_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
_READER_LEFT = (errno.EPIPE, errno.ECONNRESET, *([errno.EINVAL] if sys.platform == "win32" else []))


class _Unfailing(io.RawIOBase):
    """Writes to a stream until that fails. It then keeps the `error` and discards the rest."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            if self.error is None:
                self._stream.buffer.write(data)
                self._stream.buffer.flush()
        except OSError as error:
            self.error = error
            # Python flushes the stream once more at exit, and would end with status 120.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
        return len(data)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


@contextmanager
def unfailing_streams() -> Iterator[Callable[[], None]]:
    """Let the work go on when standard output or error cannot be written.

    Yields a function that raises if results were lost. A reader that leaves, as `head` does, loses none.
    """
    with ExitStack() as stack:
        raws = []
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            # A stream that was closed from the start is None.
            target = stream or stack.enter_context(open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123
            raws.append(raw := _Unfailing(target))
            # A Windows pipe cannot hold every letter.
            text = io.TextIOWrapper(raw, target.encoding, "backslashreplace", write_through=True)  # type: ignore[type-var]
            stack.enter_context(redirect(text))

        def raise_if_lost() -> None:
            if (error := raws[0].error) and error.errno not in _READER_LEFT:
                raise WriteError(f"Cannot write to standard output: {error.strerror or error}.")

        yield raise_if_lost


@contextmanager
def interruptible() -> Iterator[Callable[[], None]]:
    """Make each signal to stop a `KeyboardInterrupt`, so that unfinished files are removed.

    Yields a function that raises it again, because a library can swallow it.
    """
    received: list[int] = []

    def stop_if_asked() -> None:
        if received:
            raise KeyboardInterrupt

    def handle(number: int, _: object) -> None:
        received.append(number)
        # A closing terminal sends two hang-ups, and the second must not cut the tidying short.
        if len(received) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    with ExitStack() as stack:
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                stack.callback(signal.signal, number, signal.signal(number, handle))
        yield stop_if_asked


@contextmanager
def crashes_as(status: int, kinds: tuple[type[BaseException], ...] = (BaseException,)) -> Iterator[None]:
    """Exit with this status after a crash. Python's own is 1, which here means "has errors".

    By default that includes a panic in Polars, which is no `Exception`.
    """
    try:
        yield
    except (SystemExit, KeyboardInterrupt):
        raise
    except kinds:
        traceback.print_exc()
        sys.exit(status)
