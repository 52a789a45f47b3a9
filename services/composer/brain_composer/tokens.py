"""Estimates how many tokens a text takes, erring high.

The server's tokenizer is unknown, and some servers answer an overlong prompt by silently dropping
its start. So the estimate follows a small vocabulary: one token for each digit, mark and byte of
a non-Latin character, and words that split wherever they stop looking like English.
"""

import math
import re
import string

# For each letter, those that often follow it in English.
_COMMON_PAIRS = (
    "abcdgilmnprstuvy baeilouy cacehiklortu dadeiosu eacdeflmnpqrstvwxy faefioru gaeghir haeiot "
    "iacdefglmnorstv ke ladeilosuy maeimopu nacdefginosty obcdflmnoprstuvw paeloprtu qu "
    "racdeimnorstuvy sacehiopstu taehiorstuy uaceilmnprst vaei waehio xptx ys"
)
_FOLLOWERS = {group[0]: group[1:] for group in _COMMON_PAIRS.split()}
_RARE_PAIR = re.compile(
    "|".join(
        f"{letter}(?![{_FOLLOWERS.get(letter, '')}{letter}])(?=[a-z])"
        for letter in string.ascii_lowercase
    )
)
_WORD = re.compile(r"[A-Z]?[a-z]+")
_CAPITAL = re.compile(r"[A-Z](?![a-z])")
_SINGLE = re.compile(r"[^A-Za-z \x80-\U0010ffff]| (?=[0-9\x80-\U0010ffff])| {2,8}")
_CYRILLIC = re.compile(r"[\u0400-\u045f]")
_LETTERS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    words = _WORD.findall(text)
    tokens = sum(max(len(word), _LETTERS_PER_TOKEN) for word in words) / _LETTERS_PER_TOKEN
    tokens += len(_RARE_PAIR.findall(text)) + len(_SINGLE.findall(text))
    tokens += 0.8 * len(_CAPITAL.findall(text))
    if not text.isascii():
        tokens += len(text.encode(errors="replace")) - len(text.encode("ascii", "ignore"))
        tokens -= len(_CYRILLIC.findall(text))
    return math.ceil(tokens)
