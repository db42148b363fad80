"""A merge gate that fails when a system's laws lack their tests."""

__version__ = "0.1.0"
