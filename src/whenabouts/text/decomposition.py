"""Split parsed sentences into main clause, attributives and adverbials (HLN section III-B)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from whenabouts.text.action import (
    PEOPLE,
    POSTURES,
    SUBJECTS,
    children,
    first_verb,
    is_verb,
    main_action,
    mistagged_verb,
    plain_verb_like,
    subject_of,
)
from whenabouts.text.spacy_model import known_verbs, load_parser

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

Role = Literal["core", "attributive", "adverbial", "punctuation"]
Clause = Literal["main", "nearest", "other"]

_WITH_NOUN = "det", "predet", "compound", "poss", "case", "nummod", "cc", "conj"
_WITH_VERB = "aux", "auxpass", "neg", "prt", "acomp", "oprd", "expl"
_PARTICLES = "apart", "aside", "away", "down", "off", "on", "out", "up"
_OBJECTS = "dobj", "attr", "dative"
_NOT_COMPLEMENTS = "after", "as", "before", "during", "while"


class Word(NamedTuple):
    text: str  # with the space after it, if any
    role: Role
    clause: Clause


def parsed(sentences: Sequence[str]) -> Iterator[tuple[list[str], Doc, Token | None]]:
    """Each sentence's words with their spaces, its parse, and its first verb. Sentences must not be blank."""
    from spacy.tokens import Doc

    parser = load_parser()
    for doc in parser.pipe(sentences):
        texts = [token.text_with_ws for token in doc]
        if (verb := mistagged_verb(doc, known_verbs())) is not None:
            words = [plain_verb_like(verb.lower_) if token == verb else token.text for token in doc]
            doc = parser(Doc(parser.vocab, words, [bool(token.whitespace_) for token in doc]))
        yield texts, doc, first_verb(doc) if verb is None else doc[verb.i]


def decompose(sentences: Sequence[str]) -> Iterator[list[Word]]:
    for texts, doc, verb in parsed(sentences):
        yield [Word(text, *place) for text, place in zip(texts, _Places(doc, verb), strict=True)]


class _Places:
    """The role and clause of each token. What no rule claims, such as a light verb, is adverbial."""

    def __init__(self, doc: Doc, verb: Token | None) -> None:
        self.doc = doc
        self.roles: list[Role] = ["adverbial"] * len(doc)
        self.clauses: list[Clause] = ["main"] * len(doc)
        if verb is None:
            head = next(token for token in doc if token.dep_ == "ROOT")
            self._noun(head)
            for preposition in children(head, "prep")[:1]:
                self._complement(preposition)
            return
        action = main_action(verb)
        twins = _twins(action)
        parallel = [token for token in doc if _is_parallel(token) and token not in (verb, action, *twins)]
        # The paper's rule for several verbs: the second level adds the clause whose verb is nearest to the main one.
        nearest = min(parallel, key=lambda token: abs(token.i - action.i), default=None)
        for token in doc:
            owner = next((above for above in (token, *token.ancestors) if above in (action, *parallel)), action)
            if token.dep_ == "cc":  # it hangs from the clause before, and belongs to the clause after
                owner = next((other for other in parallel if other.head == token.head and other.i > token.i), owner)
            self.clauses[token.i] = "main" if owner == action else "nearest" if owner == nearest else "other"
        for other in parallel:
            self._verb(other)
        self._main_clause(verb, action, twins)

    def __iter__(self) -> Iterator[tuple[Role, Clause]]:
        for token, role, clause in zip(self.doc, self.roles, self.clauses, strict=True):
            yield "punctuation" if token.is_punct and token.tag_ not in ("HYPH", "POS") else role, clause

    def _main_clause(self, verb: Token, action: Token, twins: list[Token]) -> None:
        subject = subject_of(verb if verb.lemma_ in POSTURES and not children(verb, "expl") else action)
        if subject is not None and subject.lemma_ not in PEOPLE and action.dep_ in ("acl", "relcl"):
            # In "a man in a hat dancing" the parser lets the hat dance.
            doers = [*subject.ancestors, subject_of(verb)]
            subject = next((doer for doer in doers if doer is not None and doer.lemma_.lower() in PEOPLE), subject)
        while subject is not None and subject.dep_ == "conj" and not is_verb(subject.head):
            subject = subject.head
        if subject is not None:
            self._noun(subject)
            if subject.is_ancestor(action):  # "person drinking": the action was just taken for an attributive
                self._set(action, "adverbial")
        for each in (action, *twins):
            self._verb(each, takes_complement=not twins or each in twins)
        for word in children(action, "cc") if twins else ():
            self.roles[word.i] = "core" if word.i < twins[-1].i else self.roles[word.i]
        for word in children(action, "aux"):
            self.roles[word.i] = "adverbial" if word.tag_ == "TO" else "core"

    def _set(self, top: Token, role: Role) -> None:
        for token in top.subtree:
            if self.clauses[token.i] == self.clauses[top.i]:
                self.roles[token.i] = role

    def _verb(self, verb: Token, takes_complement: bool = True) -> None:
        self.roles[verb.i] = "core"
        for child in verb.children:
            if child.dep_ in (*SUBJECTS, *_OBJECTS):
                self._noun(child)
            elif child.dep_ in _WITH_VERB or (child.dep_ == "advmod" and child.lower_ in _PARTICLES):
                self._set(child, "core")
        has_object = bool(children(verb, *_OBJECTS)) and verb.lemma_ != "use"
        for child in children(verb, "xcomp", "ccomp", "advcl"):
            purpose = child.dep_ == "advcl" and verb.lemma_ == "use"
            if child.i > verb.i and not has_object and (child.dep_ != "advcl" or purpose) and not _is_parallel(child):
                self._verb(child)
                return
        if not has_object and takes_complement:
            # "Plays with the dog", "walks away": without these the verb says too little.
            after = [child for child in children(verb, "prep", "advmod", "agent") if child.i > verb.i]
            for child in [child for child in after if not child.lower_.endswith("ly")][:1]:
                self._complement(child)

    def _complement(self, word: Token) -> None:
        if word.lower_ in _NOT_COMPLEMENTS:
            return
        self.roles[word.i] = "core"
        for child in children(word, "pobj", "pcomp", "prep"):
            (self._complement if child.dep_ == "prep" else self._verb if is_verb(child) else self._noun)(child)

    def _noun(self, noun: Token) -> None:
        self._set(noun, "attributive")
        self.roles[noun.i] = "core"
        for child in noun.children:
            if child.lower_ == "of":  # in "a glass of water" the water is no detail
                self._complement(child)
            elif child.dep_ in _WITH_NOUN and not is_verb(child):
                self._noun(child)


def _twins(action: Token) -> list[Token]:
    """The second verb of "washes and dries the knife", which shares the first one's object."""
    return [verb for verb in children(action, "conj") if is_verb(verb) and verb.i <= action.i + 2]


def _is_parallel(token: Token) -> bool:
    """Whether it heads a clause beside the others, rather than one that modifies them."""
    if not is_verb(token):
        return False
    if token.dep_ == "conj":
        return token.head.dep_ not in ("advcl", "pcomp", "relcl")
    if token.dep_ == "relcl":  # "person opens a door they walk in"
        return any(subject.tag_ == "PRP" for subject in children(token, *SUBJECTS))
    return token.dep_ in ("ROOT", "parataxis", "dep") or (token.dep_ == "ccomp" and token.i < token.head.i)
