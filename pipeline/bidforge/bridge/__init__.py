"""Cards, calls, auctions, scoring and dealing: the laws of the game, with no bidding judgement."""
