"""Sources whose columns have types: frames, Parquet and Arrow."""
