"""The pages that the gateway serves. Internal."""

from pathlib import Path

STATIC_DIR = Path(__file__).parent / "static"
