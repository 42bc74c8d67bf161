"""Grapheme-to-phoneme conversion: the CMU dictionary, with approximate rules for unknown words."""

import re
import unicodedata
from functools import cache

from num2words import num2words

from .acoustic_model import MODEL_DIRECTORY

# Rules for names, fragments and invented words. The longest match wins.
_GRAPHEME_RULES = (
    "a AE, b B, c K, d D, e EH, f F, g G, h HH, i IH, j JH, k K, l L, m M, n N, o OW, p P, q K, r R, s S, "
    "t T, u AH, v V, w W, x K S, y IY, z Z, ch CH, sh SH, th TH, ph F, ng NG, ck K, qu K W, wh W, gh G, "
    "ce S EH, ci S IH, ee IY, ea IY, ie IY, ey IY, oo UW, ou AW, ow OW, oa OW, oi OY, oy OY, ai EY, ay EY, "
    "ei EY, au AO, aw AO, ah AA, eh EH, uh AH, oh OW, ar AA R, er ER, ir ER, ur ER, or AO R, igh AY, "
    "tch CH, tion SH AH N"
)
_PHONES_BY_GRAPHEME = {entry.split()[0]: entry.split()[1:] for entry in _GRAPHEME_RULES.split(", ")}
_GRAPHEME_PATTERN = re.compile("|".join(sorted(_PHONES_BY_GRAPHEME, key=len, reverse=True)))
_WORD_PART_PATTERN = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+)(st|nd|rd|th)?|[a-z']+")
_SPOKEN_NOISE_PHONES = ["+SPN+"]
# By spelling pattern. The dictionary lacks most of these, and begins "mhm" with a vowel.
_BACKCHANNEL_PHONES = {
    "m+-?h+m+": "M HH M",
    "um-?hu?m+": "AH M HH AH M",
    "uh-?huh": "AH HH AH",
    "uh-?uh": "AH AH",
    "m+-m+": "M M",
}
_VOICELESS_PHONES, _SIBILANT_PHONES = (
    {"P", "T", "K", "F", "TH", "S", "SH", "CH"},
    {"S", "Z", "SH", "ZH", "CH", "JH"},
)
_MAX_COMPOUND_LENGTH = 30  # letters


def get_pronunciation(word: str) -> list[str]:
    """Get the ARPAbet phones of `word`. The result is never empty."""
    ascii_word = unicodedata.normalize("NFKD", word.casefold()).encode("ascii", "ignore").decode()
    if backchannel := next(
        (phones for spelling, phones in _BACKCHANNEL_PHONES.items() if re.fullmatch(spelling, ascii_word)),
        None,
    ):
        return backchannel.split()
    if ascii_word in _load_dictionary():
        return _load_dictionary()[ascii_word].split()
    parts = [part for match in _WORD_PART_PATTERN.finditer(ascii_word) for part in _expand_number(match)]
    pronunciations = (
        _look_up_inflected(part) or _look_up_compound(part) or _apply_grapheme_rules(part) for part in parts
    )
    return [phone for phones in pronunciations for phone in phones] or _SPOKEN_NOISE_PHONES


def _expand_number(match: re.Match[str]) -> list[str]:
    if not match[1]:
        return [match[0]]
    digits = match[1].replace(",", "")
    if digits == "911" or digits.startswith("0") or len(match[1]) > 12:
        return [num2words(int(digit)) for digit in digits]
    number_form = "ordinal" if match[2] else "year" if re.fullmatch(r"(19|20)\d\d", match[1]) else "cardinal"
    return re.findall("[a-z]+", num2words(int(digits), to=number_form))


def _look_up_inflected(word: str) -> list[str]:
    """Look up a word, or its stem plus a regular suffix, as in "runned" and "mouses"."""
    if word in _load_dictionary():
        return _load_dictionary()[word].split()
    match = re.fullmatch(r"(.{3,}?)('s|e?s|ed|ing)", word)
    if not match:
        return []
    stem_text, suffix = match.groups()
    stems = [stem_text + "e", stem_text] if suffix != "s" and suffix != "'s" else [stem_text]
    stems.append(re.sub(r"(.)\1$", r"\1", stem_text))
    phones = next((_load_dictionary()[stem].split() for stem in stems if stem in _load_dictionary()), [])
    return phones and phones + _get_suffix_phones(suffix, phones[-1])


def _get_suffix_phones(spelling: str, last_phone: str) -> list[str]:
    if spelling == "ing":
        return ["IH", "NG"]
    similar_phones, voiceless, voiced = (
        ({"T", "D"}, "T", "D") if spelling == "ed" else (_SIBILANT_PHONES, "S", "Z")
    )
    return (
        ["IH", voiced]
        if last_phone in similar_phones
        else [voiceless if last_phone in _VOICELESS_PHONES else voiced]
    )


def _look_up_compound(word: str) -> list[str]:
    """Split a word such as "sandcastle" into two dictionary words, as near its middle as possible."""
    split_indices = range(3, len(word) - 2) if len(word) <= _MAX_COMPOUND_LENGTH else []
    for split_index in sorted(split_indices, key=lambda split_index: abs(2 * split_index - len(word))):
        if (head := _look_up_inflected(word[:split_index])) and (
            tail := _look_up_inflected(word[split_index:])
        ):
            return head + tail
    return []


def _apply_grapheme_rules(word: str) -> list[str]:
    letters = re.sub(r"([^aeiou])\1+", r"\1", word.replace("'", ""))
    letters = re.sub(r"([aeiouy][^aeiou]+)e$", r"\1", letters)
    return [
        phone for spelling in _GRAPHEME_PATTERN.findall(letters) for phone in _PHONES_BY_GRAPHEME[spelling]
    ]


@cache
def _load_dictionary() -> dict[str, str]:
    lines = (MODEL_DIRECTORY / "cmudict-en-us.dict").read_text(encoding="utf-8").splitlines()
    return dict(line.split(maxsplit=1) for line in lines)
