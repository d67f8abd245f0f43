"""Turns rows into a corpus of distinct labelled texts, and splits that for each seed."""
