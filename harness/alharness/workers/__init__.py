"""Where runs happen: local processes, a Dask cluster, devices."""
