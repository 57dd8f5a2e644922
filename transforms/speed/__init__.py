"""Rewrites for TensorRT, which may change how a result is rounded and the sign of a zero.

They state a new weight as ops on the old ones. The builder folds those, so none is copied here.
"""
