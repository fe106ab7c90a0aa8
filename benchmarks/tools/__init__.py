"""One module for each library, so that a timed process imports no other."""
