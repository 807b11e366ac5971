"""Double-dummy solving, par, the ten-deal optimum, and the bank of solved deals."""
