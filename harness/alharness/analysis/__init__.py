"""Computes statistics and verdicts from records. Nothing here formats them."""
