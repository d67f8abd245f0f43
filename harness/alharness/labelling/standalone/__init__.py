"""The file that becomes `predict.py` in an export. It may not import alharness."""
