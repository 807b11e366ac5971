"""Entries, the features they test, what calls show, and the matcher."""
