"""Schemas from and to other tools' formats. Each importer fills in the `Definitions` of `form`."""
