"""The report of a run, and the ways to write it out."""
