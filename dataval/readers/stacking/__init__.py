"""Several files or sheets as one table. Each of them is a member of the stack."""
