"""The regression gate, the trust checks and lint."""
