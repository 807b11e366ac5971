"""Deals that meet conditions, and what does best on them by double dummy."""
