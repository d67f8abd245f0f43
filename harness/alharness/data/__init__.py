"""From a file, a folder or a data frame to distinct labelled texts, and on to their split."""
