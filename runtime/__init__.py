"""Running modules and plans."""
