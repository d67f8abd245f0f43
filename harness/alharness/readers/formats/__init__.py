"""A module per format, each of which reads a `Table`."""
