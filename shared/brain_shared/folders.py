"""Where data and downloads go by default.

Root gets system folders, because Postgres then runs unprivileged and cannot enter root's home.
"""

import os
from pathlib import Path

import platformdirs


def default_cache_dir() -> Path:
    return Path("/var/cache/brain") if os.geteuid() == 0 else platformdirs.user_cache_path("brain")


def default_data_dir() -> Path:
    return Path("/var/lib/brain") if os.geteuid() == 0 else platformdirs.user_data_path("brain")
