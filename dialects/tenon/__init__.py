"""The `tenon` dialect, one module for each family of ops."""
