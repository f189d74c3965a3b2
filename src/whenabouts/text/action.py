"""Which word of a caption is its main action. Captions are often not sentences, and the parser's root often not it."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs that hand the action on to the verb after them.
LIGHT = _words("appear attempt begin commence continue decide end get go keep manage proceed resume seem start try")
SHOWING = _words("capture cut depict display feature focus follow move pan see show watch zoom")
FETCHING = _words("come go return")  # "goes to the sink and rinses it"
# Verbs that say how someone is while they do something else.
POSTURES = _words("be dress kneel lay lie seat sit stand wear")
DESCRIBING = _words("clothe dress include name wear")
OBSERVERS = _words("camera cameraman clip footage i scene screen shot video viewer we you")
PEOPLE = _words(
    "adult baby boy chef child cook couple girl guy he individual kid lady man people person she someone they "
    "vlogger woman"
)
# Things that people are described by, whose names are verbs too.
BELONGINGS = _words(
    "boots braids caps clothes clothing dresses glasses gloves masks pants shirts shoes shorts suits uniforms vests"
)
SUBJECTS = "nsubj", "nsubjpass"


def is_verb(token: Token) -> bool:
    return token.tag_.startswith("VB") and token.dep_ not in ("amod", "compound", "aux", "auxpass")


def children(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def first_verb(doc: Doc) -> Token | None:
    """The first sentence's root where that is a verb; else the first verb that does more than describe the subject."""
    root = next(token for token in doc if token.dep_ == "ROOT")
    if is_verb(root):
        return root
    verbs = [token for token in doc if is_verb(token)]
    return min(verbs, key=lambda verb: (_describes(verb), verb.i), default=None)


def _describes(verb: Token) -> bool:
    relative = verb.dep_ == "relcl" and any(child.tag_ in ("WP", "WDT") for child in verb.children)
    # With no object, "dressing" is something that one does.
    return relative or (verb.lemma_ in DESCRIBING and verb.lower_ != "dressing")


def mistagged_verb(doc: Doc, known_verbs: Container[str]) -> Token | None:
    """A verb that the parser took for a noun, as in "the man in a red shirt mops the floor"."""
    found = first_verb(doc)
    found = None if found is None or _describes(found) else found
    suspects = [token for token in doc[: len(doc) if found is None else found.i] if _could_be_verb(token, known_verbs)]
    for token in suspects:
        before, after = _neighbours(token)
        takes_object = after is not None and after.tag_ in ("DT", "PRP$", "RP")
        follows_person = before is not None and before.lemma_.lower() in PEOPLE and before.tag_ != "NNS"
        precedes_verb = after is not None and after.tag_ in ("VBP", "VBZ", "VBD")
        inflected = token.lower_.endswith("s") or (token.lower_.endswith("ing") and found is None)
        if takes_object or (follows_person and inflected and not precedes_verb):
            return token
    if found is not None and found.dep_ != "conj":
        return None
    inflected_verbs = [token for token in suspects if token.lower_.endswith(("s", "ing", "ed"))]
    # A later word has a subject before it; the first word can only be an order, as in "slices lime in half".
    return min(inflected_verbs, key=lambda token: token.i == 0, default=None)


def _could_be_verb(token: Token, known_verbs: Container[str]) -> bool:
    word, (before, _) = token.lower_, _neighbours(token)
    if is_verb(token) or token.pos_ not in ("NOUN", "PROPN", "ADJ", "VERB"):
        return False
    if word in BELONGINGS or token.lemma_.lower() in PEOPLE:
        return False
    ends_subject = before is None or before.tag_.startswith("NN") or before.tag_ in ("PRP", "RB", "RP", ",")
    after_colour = token.i > 1 and token.nbor(-2).lower_ == "in" and token.nbor(-1).tag_ == "JJ"
    stems = [word.removesuffix(ending) for ending in ("s", "es", "d", "ed", "ing")] + [re.sub("ing$", "e", word)]
    return (ends_subject or after_colour) and any(stem in known_verbs for stem in stems)


def _neighbours(token: Token) -> tuple[Token | None, Token | None]:
    return token.nbor(-1) if token.i else None, token.nbor(1) if token.i + 1 < len(token.doc) else None


def plain_verb_like(word: str) -> str:
    """A verb of much the same inflection that the parser cannot mistake, to stand in for `word` in a second parse."""
    return "eating" if word.endswith("ing") else "eats" if word.endswith("s") else "ate"


def main_action(verb: Token) -> Token:
    """Follow light verbs ("is seen to", "begins to", "we see", "sits there") to what is really done."""
    while (real := next(_handed_on(verb), None)) is not None:
        verb = real
    return verb


def _handed_on(verb: Token) -> Iterator[Token]:
    """Verbs after `verb` to which it passes the action, best first."""
    lemma, subject = verb.lemma_.lower(), subject_of(verb)
    later = [token for token in verb.doc[verb.i + 1 : verb.sent.end] if is_verb(token) and not _describes(token)]
    observed = subject is not None and subject.lower_ in OBSERVERS
    shown = lemma in ("see", "show") and (verb.tag_ == "VBN" or bool(children(verb, "auxpass")))
    if lemma in LIGHT and not children(verb, "dobj"):
        for token in later[:1]:
            between = verb.doc[verb.i + 1 : token.i]
            if all(word.pos_ in ("PART", "ADP", "ADV", "AUX") for word in between):
                yield token
    leads_into = lemma in ("lead", "transition") and any(child.lower_ in ("into", "to") for child in verb.rights)
    if shown or leads_into or (observed and lemma in SHOWING) or children(verb, "expl"):
        yield from (token for token in later if token.tag_ != "VBN")
    if lemma in FETCHING:
        yield from (
            token for token in later if token.dep_ == "conj" and token.head == verb and subject_of(token) == subject
        )
    changes_posture = any(child.lower_ in ("up", "down") for child in verb.rights) and verb.tag_ != "VBG"
    if lemma in POSTURES and not changes_posture:
        for token in later:
            doer = subject_of(token)
            anothers = doer != subject and doer is not None and (token.dep_ != "acl" or doer.lemma_ in PEOPLE)
            if not anothers and (token.tag_ == "VBG" or token.dep_ == "conj") and token.lemma_ not in POSTURES:
                yield token


def subject_of(verb: Token) -> Token | None:
    """Its own subject, the noun that it describes, the subject of the verb above it, or else the first noun."""
    for token in (verb, *verb.ancestors):
        if found := children(token, "attr") if children(token, "expl") else children(token, *SUBJECTS):
            return found[-1]
        if token.dep_ in ("acl", "relcl"):
            return token.head
        if token.dep_ == "ROOT" and not is_verb(token):
            return token
    return next((token for token in verb.doc[: verb.i] if token.pos_ == "NOUN" or token.lower_ in PEOPLE), None)
