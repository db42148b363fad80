"""Syntax trees, and how to read them. Nothing here is particular to one language."""
