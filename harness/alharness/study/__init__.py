"""A protocol and choices in, a list of runs out."""
