"""Valid rows, written to a table in a database."""
