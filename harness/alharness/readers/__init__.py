"""Reads files, folders, data frames and other tools' exports into rows of texts and labels."""
