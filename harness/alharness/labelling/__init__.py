"""`alharness label`: the loop that `bench` drives, with a person in place of the data set."""
