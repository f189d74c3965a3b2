"""What a sentence asks for beyond its nouns: an order, an absence, an arrival or a departure, or an action."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from whenabouts.text.action import POSTURES, is_verb, main_action
from whenabouts.text.decomposition import parsed
from whenabouts.text.movement import Change, change_named, change_said, is_mere_motion
from whenabouts.text.spacy_model import known_verbs

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

LONGEST_PARSED = 1000  # characters; a longer text is no sentence, and is read whole
_THEN = re.compile(
    r"[,;]? (?:and )?(?:then|afterwards|after that|after which|followed by|(?P<after>after)|before)\b,? ", re.IGNORECASE
)
_FRONTED = re.compile(r"(?:(?P<after>after|once)|before) (?P<first>[^,]+), (?P<second>.+)", re.IGNORECASE)
_NOBODY = re.compile(r"\b(?:no[ -]?one|nobody|not (?:anyone|anybody|a soul))\b|(?<=without )any(?:one|body)", re.I)
_LACKING = re.compile(
    r"\b(?:(?:with |has |have |having )?(?:no|zero)|without|(?:free|clear|empty|devoid) of)\b(?! longer)", re.I
)
_NOT = re.compile(
    r"\s*(?:\b(?:is|are|does|do|was|were|did) )?(?:\b(?:not|never|no longer)\b|(?:is|are|does|do|was|were|did)n['’]t)",
    re.I,
)
_EMPTY = re.compile(r"\b(?:empty|vacant|deserted|unoccupied|unattended|unmanned|uninhabited)\b", re.IGNORECASE)
_ONLY_BEING = re.compile(
    r"(?:\b(?:when|where|while|there|is|are|was|were|any|here|present|visible|around|seen|at all|anywhere|to be|left|"
    r"(?:in|on) (?:it|the )?(?:view|sight|frame|shot|picture|screen|scene)?)\b|[.!,']s?)\s*",
    re.IGNORECASE,
)
_OCCUPANTS = "a person", "a vehicle"  # what an empty place lacks; an empty container lacks its contents instead
_CONTAINERS = frozenset(
    "bag barrel basket bin bottle bowl box bucket can cart container crate cup drawer feeder fridge glas jar mug pan "  # noqa: SIM905
    "plate pot rack shelf shelve sink tank tray trolley".split()
)
_GONE = re.compile(r"(?P<thing>.+?) (?:is|are|was|were) (?:gone|absent|missing|away|out of (?:sight|view))\W*", re.I)


class Clause(NamedTuple):
    text: str
    """What is to be seen; empty where only an absence is asked for."""
    unwanted: tuple[str, ...] = ()
    """What must not be seen meanwhile."""
    unlike: str = ""
    """The opposite state of the same things, which the rows should resemble less."""
    subject: str = ""
    """Who acts, arrives or leaves."""
    change: Change | None = None
    things: str = ""
    """The clause with its action left out; empty if it has none."""
    action: str = ""

    @property
    def is_bare_action(self) -> bool:
        """With no object to look for, only the action itself can tell it from its subject moving about."""
        return bool(self.things) and self.things == self.subject and not is_mere_motion(self.action)


def meanings(sentences: Sequence[str]) -> list[tuple[Clause, ...]]:
    """For each English sentence: itself as one clause, then, if it tells of several in order, each of those."""
    tidy = [" ".join(sentence.split()) for sentence in sentences]
    found: list[tuple[Clause, ...]] = []
    for text, whole in zip(tidy, _clauses(tidy), strict=True):
        steps: list[Clause] = []
        for part in parts if len(parts := _in_order(text)) > 1 else ():
            steps += _clauses([_with_subject(part, steps[-1].subject if steps else "")])
        found.append((whole._replace(text=text, unwanted=(), unlike="", change=None), *steps) if steps else (whole,))
    return found


def _clauses(texts: Sequence[str]) -> list[Clause]:
    needy = [text for text in dict.fromkeys(texts) if _needs_parsing(text)]
    clauses = {text: _clause(text, *parse) for text, parse in zip(needy, parsed(needy), strict=True)} if needy else {}
    return [clauses.get(text, Clause(text)) for text in texts]


def _needs_parsing(text: str) -> bool:
    """The parser takes a second to load, which "a car" need not wait for."""
    return 0 < len(text) <= LONGEST_PARSED and not re.fullmatch(
        r"(?:an? |the )?(?!nobody|no-?one)\w+(?<!ing)", text, re.I
    )


def _in_order(text: str) -> list[str]:
    if fronted := _FRONTED.fullmatch(text):
        return [fronted["first"], fronted["second"]][:: 1 if fronted["after"] else -1]
    if not (joint := _THEN.search(text)) or len(text) > LONGEST_PARSED:
        return [text]
    before, after = re.sub(r"(?i)^first,? ", "", text[: joint.start()]), text[joint.end() :]
    # "Runs after a ball" and "stands before a judge" are no order, since no verb follows.
    if joint[0].strip(" ,;").lower() in ("after", "before") and not re.search(r"\w(?:s|ed|ing)\b", after):
        return [text]
    if joint["after"]:
        return [after, before]
    return [before, *_in_order(after)]


def _with_subject(part: str, subject: str) -> str:
    """The second half of "a man sits down, then (he) leaves" is about the man too."""
    if subject and (opening := re.match(r"(?i)(?:he|she|it|they) |(?=\w+(?:s|ed|ing)\b(?! (?:are|were)))", part)):
        return f"{subject} {part[opening.end() :]}"
    return part


def _clause(text: str, words: list[str], doc: Doc, verb: Token | None) -> Clause:
    if absence := _absence(text):
        return absence
    lower = [word.strip().lower() for word in words if word.strip(" .,!")]
    if "of" in lower[:3] and (change := change_named(lower[lower.index("of") - 1])):
        return Clause(text, subject=" ".join(lower[lower.index("of") + 1 :]), change=change, action=lower[1])
    if (moving := _moving(words, doc)) is not None:
        return moving
    if verb is None and len(doc) > 1 and doc[-2].tag_ == "NNS" and doc[-1].lower_ in known_verbs():
        subject = "".join(words[:-1]).strip()  # "two cars crash", which the parser reads as one noun
        return Clause(text, subject=subject, things=subject, action=words[-1])
    if verb is None or (action := main_action(verb)).lemma_ in (*POSTURES, "have", "hold", "show"):
        return Clause(text, subject=_before(verb, words, doc) if verb else "")
    things = [
        "".join(words[chunk.start : chunk.end]).strip()
        for chunk in doc.noun_chunks
        if chunk.root.tag_ != "PRP" and not chunk.start <= action.i < chunk.end
    ]
    subject = _before(verb, words, doc)
    things = things if subject else ["a person", *things]
    done = " ".join(
        words[token.i].strip() for token in doc if token == action or (token.head, token.dep_) == (action, "prt")
    )
    return Clause(text, subject=subject, things=" and ".join(things) or subject, action=done)


def _before(verb: Token, words: list[str], doc: Doc) -> str:
    kept = (words[token.i] for token in doc[: verb.i] if token.pos_ not in ("AUX", "ADV") and token.lower_ != "when")
    return "".join(kept).strip(" ,")


def _moving(words: list[str], doc: Doc) -> Clause | None:
    """A clause whose only action is to come or go. The parser often takes such a verb for a noun."""
    for token in doc:
        before = doc[token.i - 1] if token.i else None
        clause = [word.strip().lower() for word in words[token.i :] if word.strip(" .,!")]
        others = (other for other in doc if is_verb(other) and other != token and other.lemma_ not in POSTURES)
        is_plain_noun = before is not None and before.pos_ in ("DET", "ADP", "ADJ") and not is_verb(token)  # "an exit"
        is_passive = token.lower_ == "left" and before is not None and before.lemma_ == "be"
        if clause and not (is_plain_noun or is_passive) and (change := change_said(clause)):
            has_more = any(word.lower_ in ("while", "as") for word in doc)
            if has_more or any(other.lemma_ not in ("start", "begin", "see") and other.i > 0 for other in others):
                return None
            if not (subject := _before(token, words, doc)) and not clause[0].endswith("ing"):
                return None
            return Clause("".join(words), subject=subject or "a person", change=change, action=words[token.i].strip())
    return None


def _absence(text: str) -> Clause | None:
    text = _NOBODY.sub(lambda match: "person" if match[0].lower().startswith("any") else "no person", text)
    if gone := _GONE.fullmatch(text):
        return Clause("", unwanted=(gone["thing"],))
    if lacking := _LACKING.search(text):
        before, after = text[: lacking.start()], text[lacking.end() :]
        # "No cars on the road" and "a man with no hat runs" go on to say what is to be seen.
        unwanted, *rest = re.split(r" (?=(?:is|are|in|on|at|near|inside)\b)", after.strip(), maxsplit=1)
        wanted = f"{_bare(before)} {_bare(' '.join(rest))}".strip()
        return Clause(wanted, unwanted=_each(_bare(unwanted))) if _bare(unwanted) else None
    if denied := _NOT.search(text):
        subject, predicate = _bare(text[: denied.start()]), _bare(text[denied.end() :])
        if thing := re.fullmatch(r"(?:wear|hold|carry|carrie|hav|has|us)(?:e?s?|ing) (.+)", predicate):
            return Clause(subject, unwanted=_each(thing[1]))
        if subject and predicate:
            return Clause(subject, unlike=f"{subject} {predicate}")
        if subject or predicate:
            return Clause("", unwanted=(subject or predicate,))
    if _EMPTY.search(text) and len(text.split()) <= 6 and not re.search(r"(?i)\bempty (?:the|an?|his|her)\b", text):
        if _CONTAINERS & {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}:
            return Clause(text, unlike=_EMPTY.sub("full", text))
        return Clause(text, unwanted=_OCCUPANTS)
    return None


def _each(things: str) -> tuple[str, ...]:
    return tuple(re.split(r",? (?:n?or|and no|and) |, ", things))


def _bare(text: str) -> str:
    """Without the words that only say that something is there."""
    return " ".join(_ONLY_BEING.sub("", text).split())
