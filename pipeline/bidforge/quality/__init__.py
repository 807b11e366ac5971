"""The names under which docs/checking.md offers matches to Python programs. The work is in `bidforge.match`."""
