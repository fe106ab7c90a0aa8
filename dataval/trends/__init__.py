"""Runs over time. Only names and counts are stored, never a cell's value."""
