"""Tokenize speech, and normalize names for comparison."""

import re
import unicodedata

# "Yes", "yeah" and "no" are left out on purpose: from a child they are answers.
BACKCHANNELS = frozenset(
    {
        "mhm",
        "mhmm",
        "mmhm",
        "mmhmm",
        "mm-hm",
        "mm-hmm",
        "m-hm",
        "um-hum",
        "um-hmm",
        "umhum",
        "uhhum",
        "uh-hum",
    }
    | {"uh-huh", "uhhuh", "uhuh", "uh-uh", "mm-mm", "huh", "hm", "hmm", "hmmm", "mm", "mmm", "aha", "ah-ha"}
    | {"ok", "okay", "mkay", "oh", "ooh"}
)
FILLERS = frozenset({"uh", "uhh", "uhm", "um", "umm", "ummm", "er", "err", "erm", "eh", "ehm", "ah", "ahh"})

_WORD = re.compile(r"[^\W_]+(?:(?:['-]|(?<=\d)[.,:](?=\d))[^\W_]+)*")
_FRAGMENT = re.compile(r"(?<![\w'’])[\w'’]++-(?![\w-])")
_PUNCTUATION_TRANSLATION = str.maketrans("’‘ʼ`´\u2010\u2011", "'''''--", "\u00ad\u200b\ufeff")


def tokenize_text(text: str) -> list[str]:
    """Split `text` into casefolded words. Contractions, compounds and numbers stay whole.

    >>> tokenize_text("Uh-huh, I didn’t--it cost 3.50!")
    ['uh-huh', 'i', "didn't", 'it', 'cost', '3.50']
    """
    if not text.isascii() or "`" in text:
        text = unicodedata.normalize("NFKC", text.translate(_PUNCTUATION_TRANSLATION))
    return _WORD.findall(text.casefold())


def tokenize_complete_words(text: str) -> list[str]:
    """Tokenize `text` without its fragments: words cut off with one hyphen, which must not be rated.

    >>> tokenize_complete_words("the die- dinosaur--it was ice-cream")
    ['the', 'dinosaur', 'it', 'was', 'ice-cream']
    """
    return tokenize_text(_FRAGMENT.sub(" ", text) if "-" in text else text)


def has_words(text: str) -> bool:
    """Return whether `text` has at least one token."""
    return _WORD.search(text) is not None


def normalize_name(name: str) -> str:
    """Casefold `name` and normalize its spacing and punctuation, for comparison."""
    return " ".join(
        unicodedata.normalize("NFKC", name.translate(_PUNCTUATION_TRANSLATION)).casefold().split()
    )
