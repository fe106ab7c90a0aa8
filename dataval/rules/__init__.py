"""The rule language: one class for each rule."""
