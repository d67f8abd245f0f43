"""Keeps records on disk, and reads those of every released format."""
