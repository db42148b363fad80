"""A small shop, to show the gate on."""
