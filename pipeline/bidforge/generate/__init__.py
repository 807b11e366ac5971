"""Finding gaps, and proposing and validating the entries that fill them."""
