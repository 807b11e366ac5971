"""Launch the nightly schedule: `bidforge schedule`, with the same options."""

import sys

from bidforge.cli import main

if __name__ == "__main__":
    sys.exit(main(["schedule", *sys.argv[1:]]))
