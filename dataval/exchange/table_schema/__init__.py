"""Frictionless Table Schema, in and out. Whatever cannot be carried over is named in a notice."""
