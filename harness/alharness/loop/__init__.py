"""The loop of active learning. `simulation.py` tells a whole round, so start there."""
