"""Conversions to and from the tensor dialects that xDSL ships."""
