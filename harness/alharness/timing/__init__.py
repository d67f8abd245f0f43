"""`alharness time`: what each arm takes from a cold start, measured in a pass of its own."""
