"""Where jobs run: the runner that a stage is given, and the pools of workers, local or on Dask."""
