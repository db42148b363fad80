"""Bringing the gate to an existing repository: a first manifest, a workflow, and waivers."""
