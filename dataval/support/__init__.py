"""Plumbing that knows nothing of schemas or rules."""
