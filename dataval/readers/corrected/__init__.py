"""A source with corrections laid over it. The source itself is never touched."""
