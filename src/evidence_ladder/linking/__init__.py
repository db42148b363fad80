"""From a reported test to its laws, its level and its status."""
