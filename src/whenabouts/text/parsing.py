"""The `parse` verb."""

from typing import NamedTuple

from whenabouts.errors import WhenaboutsError
from whenabouts.text.levels import level_texts


class Levels(NamedTuple):
    main_clause: str
    with_adverbials: str
    """Where there are several verbs, also with the clause nearest to the main one."""
    whole: str


def parse(sentence: str) -> Levels:
    """The three levels of an English sentence, from coarse to fine."""
    if not sentence.strip():
        raise WhenaboutsError("the sentence is blank; give one such as 'a man opens the door'")
    return Levels(*level_texts([sentence])[0])
