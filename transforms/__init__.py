"""Rewrite patterns and passes on the `tenon` dialect."""
