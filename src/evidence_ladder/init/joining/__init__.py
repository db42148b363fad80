"""Adding the gate to a workflow that already runs the project's tests."""


class Unsure(Exception):
    """An edit could break the workflow. The message says why, and completes "because …"."""
