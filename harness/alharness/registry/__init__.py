"""Finds plugins, and turns a choice such as `ee:alpha=0.5` into an object with an identity."""
