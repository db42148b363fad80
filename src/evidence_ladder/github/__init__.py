"""The action's side of things: the runner, the event, the base and the API."""
