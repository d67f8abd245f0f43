"""Reads a user's data, in whatever form it was saved, into rows with a text and a label.

`read.py` is the way in. `formats/` turns a file into a `Table` of plain cells, `rows.py` finds the
text, label, split and group in that table, and `data.corpus.clean` takes it from there.
"""
