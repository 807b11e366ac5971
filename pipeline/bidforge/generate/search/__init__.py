"""Fitting an ordered list of entries to the values of calls. Auction lists and situation lists share it."""
