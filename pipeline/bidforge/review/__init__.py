"""Reviewing: what the pages and the terminal share."""
