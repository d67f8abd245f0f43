"""The files that become `model.py` in an export. None of them may import alharness."""
