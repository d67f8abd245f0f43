"""Turns each format of file into a `Table`. `files.py` chooses the format."""
