"""The project on disk: its files, their kinds, and how we read and write them."""
