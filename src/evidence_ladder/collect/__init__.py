"""All the reading that a verdict needs. The judge is handed plain values."""
