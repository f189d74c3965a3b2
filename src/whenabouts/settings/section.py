from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A group of settings: typed, unchangeable, and closed to unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
