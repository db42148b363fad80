"""From plain values to the verdict. Nothing in here reads a file, the clock or the network."""
