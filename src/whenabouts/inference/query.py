"""The first step of a query's path: from a sentence to the vectors that a model looks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from whenabouts.encoders import EncodedSentence
from whenabouts.inference.model import Model
from whenabouts.text.meaning import Clause, meanings
from whenabouts.text.spacy_model import has_parser

EncodedTexts = dict[tuple[str, str], EncodedSentence]  # by encoder and text
_RIVALS = "{} standing still", "{} moving"  # the same things, doing nothing in particular
_AWAY_FROM_THE_OPPOSITE = 1.0
_NO_CLAUSE = Clause("")


@dataclass(frozen=True, eq=False)
class Query:
    """One thing to look for, and how a sentence builds on such things."""

    levels: tuple[EncodedSentence, ...]
    """What each level of the hierarchy reads, coarsest first; the last is the whole text."""
    clause: Clause = _NO_CLAUSE
    rivals: tuple[EncodedSentence, ...] = ()
    """Where it is an action with no object: its subject without that action."""
    unwanted: tuple["Query", ...] = ()
    subject: "Query | None" = None
    """Where it is an arrival or a departure: whose."""
    steps: tuple["Query", ...] = ()
    """Where it tells of several things in order: each."""

    @property
    def is_only_absence(self) -> bool:
        return bool(self.unwanted) and not self.clause.text


def understand(model: Model, sentences: Sequence[str], known: EncodedTexts | None = None) -> list[Query]:
    """Texts that are in `known` are not encoded again, and the rest are added to it.

    A trained model reads a sentence whole, as it learnt to.
    """
    known, encoder = {} if known is None else known, model.text_encoder

    def encode(texts: Iterable[str]) -> None:
        if new := list({text: None for text in texts if (encoder, text) not in known}):
            known.update(zip([(encoder, text) for text in new], model.sentence_reader.encode(new), strict=True))

    if model.settings is not None:
        levels = levels_read_by(model, sentences)
        encode(chain.from_iterable(levels))
        return [Query(tuple(known[encoder, text] for text in each)) for each in levels]

    def query_of(clause: Clause, *steps: Clause) -> Query:
        whole = known[encoder, clause.text or clause.unwanted[0]]
        if clause.unlike:
            vector = whole.sentence + _AWAY_FROM_THE_OPPOSITE * (
                whole.sentence - known[encoder, clause.unlike].sentence
            )
            whole = replace(whole, sentence=vector)
        return Query(
            (whole,),
            clause,
            tuple(known[encoder, rival.format(clause.things)] for rival in _RIVALS if clause.is_bare_action),
            tuple(query_of(Clause(thing)) for thing in clause.unwanted),
            query_of(Clause(clause.subject)) if clause.change else None,
            tuple(map(query_of, steps)),
        )

    read = meanings(sentences) if has_parser() else [(Clause(sentence),) for sentence in sentences]
    encode(text for clause in chain.from_iterable(read) for text in _texts_of(clause) if text)
    return [query_of(*clauses) for clauses in read]


def _texts_of(clause: Clause) -> list[str]:
    rivals = [rival.format(clause.things) for rival in _RIVALS if clause.is_bare_action]
    return [clause.text, *clause.unwanted, clause.unlike, clause.subject if clause.change else "", *rivals]


def levels_read_by(model: Model, sentences: Sequence[str]) -> list[tuple[str, ...]]:
    if model.settings is None or not model.settings.hierarchy:
        return [(sentence,) for sentence in sentences]
    from whenabouts.text.levels import level_texts

    return level_texts(sentences, model.settings.levels.texts)
