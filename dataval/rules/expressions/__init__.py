"""Row-wise SQL expressions.

The text is only ever parsed. A fixed list of its constructs is translated to Polars, and anything
else is refused, so an expression can read no file and run no code.
"""
