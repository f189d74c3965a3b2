"""Whether a verb says that its subject comes into view or goes out of it, by English's ways of saying so."""

import re
from collections.abc import Sequence
from typing import Literal

Change = Literal["arrives", "leaves"]

_BY_ITSELF: dict[Change, str] = {
    "arrives": "enter arrive appear reappear emerge approach return materialise materialize",
    "leaves": "leave left exit depart disappear vanish withdraw withdrew flee fled escape retreat",
}
# A verb of manner says nothing of direction until a particle does: "strolls in", "speeds off".
_MOVING = (
    "amble back barge bolt burst come came crawl creep crept cruise cycle dart dash drift drive drove fly flew float "
    "gallop get got glide go went head hop hurry jog march move pass pedal pop pull race ride rode roll run ran rush "
    "sail scurry skate slide slid slip sneak speed sped sprint step storm stride strode stroll swim swam trot walk "
    "wander zoom"
)
_MERELY_MOVING = "cruise drift drive drove float go went move pass sail stroll travel walk wander"
_PARTICLES: dict[str, Change] = {"in": "arrives", "into": "arrives"}
_PARTICLES |= dict.fromkeys(("away", "off", "out"), "leaves")
_IDIOMS: dict[str, Change] = dict.fromkeys(("show up", "turn up", "pull up", "pop up", "come along"), "arrives")
_VIEW = {"view", "frame", "shot", "sight", "picture", "scene", "screen", "camera"}
_NOUNS: dict[str, Change] = {"arrival": "arrives", "departure": "leaves", "disappearance": "leaves"}


def is_mere_motion(verb: str) -> bool:
    """Whether it only says that its subject moves as such things do: "drives by", but not "sprints"."""
    return bool(_stems(verb.lower().partition(" ")[0]) & set(_MERELY_MOVING.split()))


def change_named(noun: str) -> Change | None:
    return _NOUNS.get(noun.removesuffix("s"))


def change_said(words: Sequence[str]) -> Change | None:
    """`words` are a clause from its verb on, in lower case."""
    stems, rest = _stems(words[0]), [word for word in words[1:] if word != "back" and not word.endswith("ly")]
    for change, verbs in _BY_ITSELF.items():
        # "Appears to sleep" and "leaves a bag on the bench" move nobody.
        is_other_sense = rest[:1] in (["to"], ["a"], ["an"], ["his"], ["her"], ["their"], ["some"]) and (
            "appear" in stems or "on" in rest or "behind" in rest or "open" in rest
        )
        if stems & set(verbs.split()) and not is_other_sense:
            return change
    if idiom := next((_IDIOMS[key] for stem in stems if (key := " ".join([stem, *rest[:1]])) in _IDIOMS), None):
        return idiom if len(rest) == 1 or rest[1] not in ("the", "a", "an") else None
    if not stems & set(_MOVING.split()) or (not rest and "come" not in stems):
        return None
    particle, after = (rest or ["in"])[0], rest[1:]
    # "Walks in the park" and "gets off the bus" are about places, not about the view.
    leads_somewhere = not after or after[0] in ("of", "from", "through", "to", "with", "again") or particle == "into"
    on_or_off_a_thing = "get" in stems and bool(after)
    return _PARTICLES.get(particle) if (leads_somewhere and not on_or_off_a_thing) or _VIEW & set(after) else None


def _stems(word: str) -> set[str]:
    bare = re.sub(r"(ing|ed|es)$", "", word)
    return {word, word.removesuffix("s"), bare, bare + "e", re.sub(r"(.)\1$", r"\1", bare), re.sub("i$", "y", bare)}
