"""The texts that the hierarchy's levels read, and the cache of parses behind them."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from whenabouts.core.console import progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import open_database
from whenabouts.settings.hierarchy import DEFAULT_TEXTS, LevelText
from whenabouts.text import spacy_model
from whenabouts.text.decomposition import Word, decompose
from whenabouts.text.meaning import LONGEST_PARSED

# Raise this with any change to the rules, so that older parses are no longer read.
RULES_VERSION = 1
NOTHING = "something"  # stands for a part that the sentence lacks, since a text encoder needs a word


def level_texts(sentences: Sequence[str], texts: Sequence[LevelText] = DEFAULT_TEXTS) -> list[tuple[str, ...]]:
    """For each sentence, the text of each level. A level that holds all its words is the sentence itself."""
    if set(texts) == {"whole"}:
        return [(sentence,) * len(texts) for sentence in sentences]
    tidy = {sentence: " ".join(sentence.encode(errors="replace").decode().split()) for sentence in sentences}
    parses = _cached_parses([text for text in dict.fromkeys(tidy.values()) if 0 < len(text) <= LONGEST_PARSED])
    return [tuple(_text(sentence, parses.get(tidy[sentence], []), part) for part in texts) for sentence in sentences]


def _text(sentence: str, words: list[Word], part: LevelText) -> str:
    real = [word for word in words if word.role != "punctuation"]
    if not any(_holds("main", word) for word in real) or all(_holds(part, word) for word in real):
        return sentence
    kept = (word.text if word.role != "punctuation" and _holds(part, word) else " " for word in words)
    return " ".join("".join(kept).split()) or NOTHING


def _holds(part: LevelText, word: Word) -> bool:
    in_main = word.role == "core" and word.clause == "main"
    return {
        "whole": True,
        "main": in_main,
        "adverbials+attributives": not in_main,
        "main+adverbials": word.clause != "other" and word.role != "attributive",
        "main+attributives": word.clause != "other" and word.role != "adverbial",
        "adverbials": word.role == "adverbial",
        "attributives": word.role == "attributive",
    }[part]


def _cached_parses(sentences: list[str]) -> dict[str, list[Word]]:
    path = spacy_model.cache_folder() / f"parses-{RULES_VERSION}-{spacy_model.VERSION}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open_database(path) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS parses (sentence TEXT PRIMARY KEY, words TEXT NOT NULL)")
            parses = {}
            for sentence in sentences:
                if row := cache.execute("SELECT words FROM parses WHERE sentence = ?", (sentence,)).fetchone():
                    parses[sentence] = [Word(*word) for word in json.loads(row[0])]
            if new := [sentence for sentence in sentences if sentence not in parses]:
                with progress("Parsing sentences", len(new)) as advance:
                    for sentence, words in zip(new, decompose(new), strict=True):
                        parses[sentence] = words
                        advance(1)
                with cache:
                    rows = ((sentence, json.dumps(parses[sentence])) for sentence in new)
                    cache.executemany("INSERT OR IGNORE INTO parses VALUES (?, ?)", rows)
            return parses
    except sqlite3.Error as error:
        raise WhenaboutsError(f"cannot use the cache of parses {path} ({error}); it is safe to delete") from error


class Levels(NamedTuple):
    """A sentence, from coarse to fine."""

    main_clause: str
    """Who does what."""
    with_adverbials: str
    """Where there are several verbs, also with the clause nearest to the main one."""
    whole: str
    """The sentence itself."""


def parse(sentence: str) -> Levels:
    """Split a sentence into the levels that the hierarchy reads.

    Args:
        sentence: An English sentence.

    Returns:
        Its three levels, from coarse to fine.

    Raises:
        WhenaboutsError: The sentence is blank, or the parser is not installed and cannot be downloaded.
    """
    if not sentence.strip():
        raise WhenaboutsError("the sentence is blank; give one such as 'a man opens the door'")
    return Levels(*level_texts([sentence])[0])
