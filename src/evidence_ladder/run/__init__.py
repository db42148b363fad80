"""Running a project's tests. This and what builds on it are the only code that does."""
