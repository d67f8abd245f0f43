"""Works out the statistics of stored runs. `table.py` has the result that every view reads."""
