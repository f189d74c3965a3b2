from pydantic import Field, PositiveInt

from whenabouts.settings.section import Section


class CompactSettings(Section):
    width: PositiveInt = 48
    blocks: PositiveInt = 3
    dropout: float = Field(0.3, ge=0, lt=1)
    channel_dropout: float = 0.1
    gain: float = 1
    gist_gain: float = 1
    text_gain: float = 1
    keep: float = 0.3
    shift: float = 0.3
    cue_gain: float = 1
