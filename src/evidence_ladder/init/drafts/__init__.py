"""Drafting laws from a project's code and tests."""
