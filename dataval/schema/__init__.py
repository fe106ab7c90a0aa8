"""The schema file: its models, and loading, checking and editing it."""
