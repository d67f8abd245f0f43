"""Checks records against their own books, and against a replay."""
