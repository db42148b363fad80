"""The files that we write and later read back. Their formats are kept for ever."""
