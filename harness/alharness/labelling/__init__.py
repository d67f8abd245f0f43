"""`alharness label`: a person labels the most useful texts of a file, and a model does the rest.

`opening.opened` reads the user's file (a `Source`) and its stored progress (a `Journal`) into a
`Session`, and makes a `Trainer` for it. `tasks.py` then does what the command was asked to.

These words are used throughout. A *key* is the hash that stands for a text. A *pick* is a text that
is asked about in order to train on it. A *check* is a text that is drawn at random and kept out of
training, to measure the model. A *sheet* is a CSV file of questions to answer in a spreadsheet. The
file's *own labels* are those that it had before any question was asked.
"""
