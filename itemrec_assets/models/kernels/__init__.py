"""Compiled inner loops, and the small parts that they are built from."""
