"""Draft a schema from a table."""
