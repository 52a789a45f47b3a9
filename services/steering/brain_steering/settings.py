from pydantic import Field

from brain_shared.settings import CommonSettings


class SteeringSettings(CommonSettings):
    steering_max_chars: int = Field(8000, ge=50, le=100_000)
    """The cap on the prompt's tuning section. Over it, the oldest notes give way."""
