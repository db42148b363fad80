"""Stronger evidence than a passing test, gathered into files that `check` reads."""
