"""What the networks share: their text preparation, their training and their Keras graphs.

To train other layers this way, subclass `network.Network`. `schedule.Schedule` draws the batches,
and `training.train` takes the steps. `albert_head.py` is the shortest example.
"""
