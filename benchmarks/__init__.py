"""Time dataval beside its peers, and beside itself on harder inputs.

    uv run --group benchmark python -m benchmarks [SUITE...] [--repeats N] [--only TEXT...]

Every tool does one job: from a source to the count and some examples of each kind of failure,
casts included. A count that differs from the planted one fails the run.

Each run is a fresh process. The cases of a table row take turns, after one warm-up round, and
the median is shown. Imports and building the schema are outside the time for every tool, as is
loading an in-memory frame. Memory is the peak resident size of the whole process, so it includes
imports, that frame and any pages of a mapped file.

Inputs are generated on first use into `benchmarks/inputs/`; delete that folder after changing a
workload. All of them take about 10 GB of disk.

To add a suite, list its tables in `suites.SUITES`. To time something new, write a function that
takes a `Job` and returns the work to time (see `tools/`), and name it in a `Case`.
"""
