"""Match headers, harmonize and judge a source batch by batch, and add up the tallies."""
