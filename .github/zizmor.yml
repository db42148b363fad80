rules:
  unpinned-uses:
    config:
      policies:
        "*": ref-pin  # by tag, which Dependabot keeps up to date
