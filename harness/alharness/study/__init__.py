"""Turns a study, which is what a user asks for, into a list of runs. Start at `plan.py`."""
