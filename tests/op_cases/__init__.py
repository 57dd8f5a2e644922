"""Small programs that exercise each op. `test_ops.py` puts each through every check."""
