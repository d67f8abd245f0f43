"""Carries out runs in worker processes, on this machine or on a Dask cluster.

`machines` starts the workers. `progress.carry_out` hands them `task.Task`s through `dispatch`. Each
worker runs `serve`, and sends back checkpoints and results for the main process to store.
"""
