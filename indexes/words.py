"""Turns text into terms, the same way for documents, queries and every engine."""

import re
import threading
import unicodedata
from functools import lru_cache

import snowballstemmer  # it uses PyStemmer, which is far faster, where that is installed

LONGEST_WORD = 40
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han, Hangul
_ASCII_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_stemmer = snowballstemmer.stemmer("english")
_stemmer_lock = threading.Lock()  # a stemmer keeps state between calls


def words(text: str) -> list[str]:
    """Lower-case words, split at camelCase. Scripts without spaces give pairs of characters."""
    if text.isascii():
        return [word.lower() for word in _ASCII_WORD.findall(text) if len(word) <= LONGEST_WORD]
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for unspaced, spaced in _RUN.findall(plain):
        if unspaced:
            found += (unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1)))
        elif spaced.isascii():
            found += words(spaced)
        else:
            found.append(spaced.casefold()[:LONGEST_WORD])
    return found


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def is_fragment(word: str) -> bool:
    """Whether it may be cut from a script without spaces, and so be no word at all."""
    return len(word) <= 2 and not word.isascii()
