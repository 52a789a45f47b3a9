"""How client commands find the gateway."""

from contextlib import suppress
from pathlib import Path

from dotenv import dotenv_values
from pydantic import Field, SecretStr

from brain_shared.folders import default_data_dir
from brain_shared.settings import BaseBrainSettings, HttpUrlText, load_settings

DEFAULT_URL = "http://127.0.0.1:8000"


class ClientSettings(BaseBrainSettings):
    url: HttpUrlText | None = None
    """The gateway. Unset: the one in the data folder's `runtime.env`, else 127.0.0.1:8000."""
    token: SecretStr | None = None
    """The access token that the gateway asks for."""
    data_dir: Path = Field(default_factory=default_data_dir)
    """The data folder of the `brain up` to talk to."""


def find_gateway(url: str | None) -> tuple[str, str | None]:
    """The address and the token. A token that `brain up` made goes to its own gateway only."""
    settings = load_settings(ClientSettings)
    running: dict[str, str | None] = {}
    with suppress(OSError):
        running = dotenv_values(settings.data_dir.expanduser() / "runtime.env", interpolate=False)
    url = (url or settings.url or running.get("BOR_URL") or DEFAULT_URL).rstrip("/")
    if settings.token:
        return url, settings.token.get_secret_value()
    return url, running.get("BOR_TOKEN") if url == running.get("BOR_URL") else None
