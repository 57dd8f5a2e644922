"""Rules that state upstream ops in the `tenon` dialect."""
