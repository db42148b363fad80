paths:
  .github/workflows/*.yml:
    ignore:
      # It looks for a local action's entry point in the repository, and not in the image.
      - 'file "/usr/local/bin/python" does not exist'
