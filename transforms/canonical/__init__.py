"""Canonicalization patterns, one module for each family of ops."""
