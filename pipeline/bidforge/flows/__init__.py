"""Runs as Prefect flows: the only package that imports Prefect.

Prefect reads its settings as it is imported, so ours are put in place here. The user's environment overrides them.
"""

import os

from bidforge.caches import cache_folder

QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
}

for _name, _value in QUIET.items():
    os.environ.setdefault(_name, _value)
# Prefect would create its home. Unlike pathlib, these calls allow for a home folder that is unknown or closed to us.
if not os.path.isdir(os.path.expanduser("~/.prefect")) and (_home := cache_folder("prefect")):  # noqa: PTH111, PTH112
    os.environ.setdefault("PREFECT_HOME", str(_home))
