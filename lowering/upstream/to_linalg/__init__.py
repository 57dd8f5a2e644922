"""Patterns that state `tenon` ops in linalg, arith, math, tensor and scf."""
