"""The nightly flow. Prefect's tools find it here as `nightly`; run as a script, this is `bidforge schedule`."""

import sys

if __name__ == "__main__":
    from bidforge.cli import main

    sys.exit(main(["schedule", *sys.argv[1:]]))
else:
    from bidforge.flows.nightly import nightly as nightly
