"""Tables and queries in a database."""
