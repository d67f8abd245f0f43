"""One run: its ledger owns all state, and the rest trains, scores, chooses and augments."""
