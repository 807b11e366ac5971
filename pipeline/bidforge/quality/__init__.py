"""Measuring a database: matches, statistics, regression checks and outside engines."""
