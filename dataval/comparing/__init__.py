"""What differs between an old and a new source of the same data."""
