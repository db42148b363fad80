"""Which code is a law's: `finder` resolves its `files`, and `idle` tells whether any of it ran."""
