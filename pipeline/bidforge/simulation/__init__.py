"""Particular boards: deals that meet conditions, what does best on them, and our bidding beside a record."""
