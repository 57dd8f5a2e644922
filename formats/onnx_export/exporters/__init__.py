"""One exporter for each op, in one module for each family."""
