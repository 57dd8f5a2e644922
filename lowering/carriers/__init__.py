"""Patterns for ops on tensors that a network cannot hold, by way of tensors that it can."""
