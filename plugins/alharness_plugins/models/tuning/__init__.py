"""Trains all the layers of a pretrained transformer, for `finetune` and `setfit`."""
