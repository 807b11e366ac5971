"""Duplicate matches, rankings and outside engines."""
