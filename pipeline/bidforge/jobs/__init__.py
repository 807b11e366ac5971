"""Where jobs run: the runner that a stage is given, and the pool of worker processes."""
