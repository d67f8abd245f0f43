"""What the Keras networks share: their text preparation, their training and their layers.

A fit goes like this. `plugin` is the model as the harness sees it. `schedule` draws all the
batches, `vocabulary` turns words into numbers, and `packing` lays the texts end to end. `training`
then takes all the steps in one compiled loop, on the `backend`. A card is a GPU, and the host is
the Python process that sends it work.

To train other layers this way, subclass `network.Network`. `schedule.Schedule` draws the batches,
and `training.train` takes the steps. `albert_head.py` is the shortest example.
"""
