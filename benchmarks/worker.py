"""One timed run. The request comes pickled on standard input, and the answer goes out as JSON."""

import importlib
import json
import pickle
import pkgutil
import sys
import time
from contextlib import suppress

from benchmarks.job import Counts, Failure


def mistakes(failures: list[Failure], planted: Counts) -> list[str]:
    found = {(failure.column, failure.rule): failure.rows for failure in failures if failure.rows}
    wrong_counts = [
        f"{' '.join(key)}: found {found.get(key, 0)}, planted {planted.get(key, 0)}"
        for key in sorted(found.keys() | planted.keys())
        if found.get(key) != planted.get(key)
    ]
    return wrong_counts + [
        f"{failure.column} {failure.rule}: no examples"
        for failure in failures
        if failure.rows and failure.rule != "nullable" and not failure.examples
    ]


def main() -> None:
    tool, job, late_imports = pickle.load(sys.stdin.buffer)
    work = pkgutil.resolve_name(f"benchmarks.tools.{tool}")(job)
    for module in late_imports:
        # Some entries of `sys.modules` are put there by hand and cannot be imported.
        with suppress(ImportError):
            importlib.import_module(module)
    loaded = set(sys.modules)
    start = time.perf_counter()
    failures = work()
    seconds = time.perf_counter() - start
    if failures is not None and (wrong := mistakes(failures, job.planted)):
        sys.exit("\n".join(wrong))
    print(json.dumps([seconds, [module for module in sys.modules if module not in loaded]]))


if __name__ == "__main__":
    main()
