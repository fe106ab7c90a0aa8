"""Where the table is among a file's rows: its header, its data and its footer."""
