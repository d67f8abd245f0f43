"""Frozen pretrained encoders, and the store that lets each text be encoded once."""
