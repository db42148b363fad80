"""Reading git: commits, the index, and the change between them. We never write to a repository."""
