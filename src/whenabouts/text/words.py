"""Words as they are compared: without case, accents or punctuation."""

import re
import unicodedata

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # in Thai, Japanese and Chinese each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")  # with India's vowel signs
_ONE_UNSPACED = re.compile(f"[{_UNSPACED}]")
_DROPPED = re.compile(r"[\u0300-\u036f]|(?<=\w)['’](?=\w)")


def plain_words(text: str) -> list[str]:
    return _WORD.findall(_DROPPED.sub("", unicodedata.normalize("NFKD", text.casefold())))


def is_unspaced(character: str) -> bool:
    return bool(_ONE_UNSPACED.match(character))
