"""Presents results as tables for the terminal, Markdown and LaTeX, and as figures."""
