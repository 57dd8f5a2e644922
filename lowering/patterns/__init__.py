"""Patterns that lower `tenon` ops, one module for each family."""
