"""Bids and explanations as JSON over HTTP."""
