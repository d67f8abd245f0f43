"""Says what each arm did differently from the baseline, from its records and their data."""
