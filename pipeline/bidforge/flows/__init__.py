"""Runs as Prefect flows: the only package that imports Prefect.

Prefect reads its settings as it is imported, so ours are put in place here. The user's environment overrides them.
"""

import os
from pathlib import Path

from platformdirs import user_cache_path

OWN_HOME = user_cache_path("bidforge") / "prefect"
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
if "PREFECT_HOME" not in os.environ and not (Path.home() / ".prefect").exists():  # Prefect would create it
    OWN_HOME.mkdir(parents=True, exist_ok=True)
    os.environ["PREFECT_HOME"] = str(OWN_HOME)
