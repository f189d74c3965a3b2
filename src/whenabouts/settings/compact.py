"""Settings of the default network."""

from pydantic import Field

from whenabouts.settings.section import Section


class CompactSettings(Section):
    width: int = Field(default=48, ge=2, le=4096)
    blocks: int = Field(default=3, ge=1, le=8)
    """Temporal blocks, each reaching twice as far as the one before."""
    dropout: float = Field(default=0.6, ge=0, lt=1)
    """Of the channels of rows and sentences, which are many beside the labels."""
    alignment: bool = True
    """Also learn which video each sentence belongs to, and give each row the likeness so learnt as a cue."""
    word_cues: bool = True
    """Where rows and sentences share a space, also say how well each row matches the single words."""
