"""Auction lists: for one auction, a few lines with fixed calls and conditions that a player can count."""
