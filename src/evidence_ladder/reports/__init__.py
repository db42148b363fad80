"""Reading what test runners and coverage tools write, and finding the files that they name."""
