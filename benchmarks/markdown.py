"""Results as Markdown."""

import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

import psutil

from benchmarks.cases import Table
from benchmarks.measure import Usage

PACKAGES = ["dataval", "polars", "dataframely", "pandera", "pointblank", "duckdb", "fastexcel"]

Results = dict[str, dict[str, Usage]]
"""By row label, then by case name."""


def conditions(repeats: int) -> str:
    return (
        f"{_processor()}, {psutil.cpu_count()} logical cores, {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}.\n"
        f"{', '.join(f'{name} {version(name)}' for name in PACKAGES)}.\n"
        f"Wall time and peak memory, median of {repeats}."
    )


def section(table: Table, results: Results) -> str:
    names = list(dict.fromkeys(name for row in results.values() for name in row))
    lines = [["", *names, table.ratio.capitalize(), "Memory ratio"], ["---", *["---:"] * (len(names) + 2)]]
    ratios = {}
    for label, row in results.items():
        cells = [_usage(row[name]) if name in row else "" for name in names]
        others = [usage for name, usage in row.items() if name != table.subject]
        base = row["without"].seconds if table.ratio == "added cost" and "without" in row else 0
        others = [usage for usage in others if not base or usage is not row["without"]]
        if table.subject in row and others:
            subject, fastest = row[table.subject], min(others)
            cost = (subject.seconds - base) / fastest.seconds
            ratios[label] = 1 / cost if table.ratio == "speed-up" else cost
            cells += [f"{ratios[label]:.2f}x", f"{subject.peak_bytes / fastest.peak_bytes:.2f}x"]
        else:
            cells += ["", ""]
        lines.append([label, *cells])
    parts = [f"## {table.title}", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    if table.ratio == "speed-up" and ratios:
        note = "Both ratios are against the fastest other tool in the row."
        if len(ratios) > 1:
            note += f" Geometric mean speed-up: **{geometric_mean(ratios.values()):.2f}x**."
        parts.append(note)
    return "\n\n".join(parts)


def _usage(usage: Usage) -> str:
    return f"{usage.seconds:.{3 if usage.seconds < 1 else 2}f} s, {usage.peak_bytes / 1e6:,.0f} MB"


def _processor() -> str:
    # On Linux, `platform` knows only the architecture.
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
