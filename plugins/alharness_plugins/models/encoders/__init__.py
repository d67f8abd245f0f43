"""Pretrained encoders: their files, how they are run, and the store of their frozen output."""
