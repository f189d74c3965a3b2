from pydantic import Field, PositiveInt

from whenabouts.settings.section import Section


class CompactSettings(Section):
    width: PositiveInt = 48
    blocks: PositiveInt = 3
    dropout: float = Field(0.6, ge=0, lt=1)
    channel_dropout: float = 0.1
    gain: float = 0.2
    gist_gain: float = 0.3
    text_gain: float = 0.3
    keep: float = 0.5
    shift: float = 1
    cue_gain: float = 2
