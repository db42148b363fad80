"""The benchmark. docs/limits.md has its method and its figures."""
