"""From a raw cell to a typed value."""
