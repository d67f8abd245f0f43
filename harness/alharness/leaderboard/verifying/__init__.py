"""Checks that records are consistent in themselves, and that a replay gives the same scores."""
