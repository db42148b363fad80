"""What is loaded into the processes of the project's tests. We only copy these files.

They run on the project's Python or Node.js, which may be older than ours and lack our packages.
"""
