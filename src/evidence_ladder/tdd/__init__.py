"""Judging one step of RED, GREEN, REFACTOR."""
