"""The generation flow. Prefect's tools find it here as `generation`; run as a script, this is `bidforge generate`."""

import sys

if __name__ == "__main__":
    from bidforge.cli import main

    sys.exit(main(["generate", *sys.argv[1:]]))
else:
    from bidforge.flows.generation import generation as generation
