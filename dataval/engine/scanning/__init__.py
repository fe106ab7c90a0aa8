"""Read a source, and count what is wrong with it."""
