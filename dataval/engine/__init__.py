"""`compile_plan` makes a plan without data, `execute` runs it, and a `Result` has the outcome."""
