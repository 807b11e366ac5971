"""Testing candidates, and the gate on a merge."""
