"""Judge each merged change of a repository against the one before, as the gate would have.

The manifest is laid over every commit. Where a change is red, `fix` is run and the change is
judged again; its edit then stays, as it would in the project. If it is still red, `amend` is tried.

The test command is the repository's own code: replay only what you would run yourself.
"""
