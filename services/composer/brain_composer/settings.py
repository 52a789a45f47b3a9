"""The composer's settings."""

from typing import Self

from pydantic import Field, model_validator

from brain_shared.settings import CommonSettings, HeaderSecret, HttpUrlText


class ComposerSettings(CommonSettings):
    llm_base_url: HttpUrlText | None = None
    """Any OpenAI-compatible chat server, usually ending in `/v1`. Unset: the embedded model."""
    llm_model: str | None = None
    """The name of the model on that server."""
    llm_api_key: HeaderSecret | None = None
    """The key for that server, if it needs one."""
    llm_context_tokens: int = Field(default=4096, ge=256)
    """The window that the prompt and the answer must fit."""
    llm_answer_tokens: int = Field(default=2048, ge=1)
    """The most that the model may write in a turn, reasoning included."""
    llm_timeout_seconds: float = Field(default=300, gt=0)
    """How long the model may take to start answering. Later pauses may last a minute at most."""
    persona: str | None = None
    """Replaces the first paragraph of the prompt, which gives Brain its voice."""
    deflect_shows_question: bool = False
    """Shows the model the question and history of a deflected turn. It may then answer anyway."""
    self_steer: bool = False
    """Lets the model steer its own next turn by a tool call, which a note's text could trigger."""
    composer_slots: int = Field(default=8, ge=1)
    """How many turns one composer answers at once."""

    @model_validator(mode="after")
    def _server_has_a_model(self) -> Self:
        if self.llm_base_url and not self.llm_model:
            raise ValueError("BOR_LLM_MODEL must name a model when BOR_LLM_BASE_URL is set")
        return self
