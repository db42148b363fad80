"""The GitHub Action: what the runner tells it, the verdict that it reaches, and what it posts."""
