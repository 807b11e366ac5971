"""Launch one run: `bidforge generate`, with the same options."""

import sys

from bidforge.cli import main

if __name__ == "__main__":
    sys.exit(main(["generate", *sys.argv[1:]]))
