"""What the networks share: their text preparation, their training and their Keras graphs."""
