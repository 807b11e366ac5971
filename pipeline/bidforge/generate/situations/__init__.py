"""Situation lists: the entries for auctions that have no list of their own."""
