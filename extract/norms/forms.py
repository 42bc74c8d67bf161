"""Expand and lemmatize English words, and identify content words."""

import re
from functools import lru_cache

import simplemma

from .published import load_word_usage


def _parse_pairs(text: str) -> dict[str, str]:
    return dict(pair.strip().split("=") for pair in text.split(","))


_SPOKEN_FORMS = _parse_pairs(
    """gonna=going to, wanna=want to, gotta=got to, hafta=have to, hasta=has to, hadta=had to,
    sposta=supposed to, oughta=ought to, useta=used to, tryna=trying to, kinda=kind of, sorta=sort of,
    outta=out of, lotta=lot of, lotsa=lots of, lemme=let me, gimme=give me, dunno=do not know,
    gotcha=got you, c'mon=come on, y'all=you all, y'know=you know, woulda=would have, coulda=could have,
    shoulda=should have, yeah=yes, yep=yes, yup=yes, yah=yes, nope=no, nah=no, cuz=because, cos=because,
    coz=because, em=them, ya=you, til=until, alright=all right, ok=okay, can't=can not, cannot=can not,
    won't=will not, shan't=shall not, ain't=is not, let's=let us, mr=mister, mrs=missus, dr=doctor"""
)
_NUMBERS = _parse_pairs(
    """0=zero, 1=one, 2=two, 3=three, 4=four, 5=five, 6=six, 7=seven, 8=eight, 9=nine, 10=ten, 11=eleven,
    12=twelve, 13=thirteen, 14=fourteen, 15=fifteen, 16=sixteen, 17=seventeen, 18=eighteen, 19=nineteen,
    20=twenty, 30=thirty, 40=forty, 50=fifty, 60=sixty, 70=seventy, 80=eighty, 90=ninety, 100=hundred,
    1st=first, 2nd=second, 3rd=third, 4th=fourth, 5th=fifth, 6th=sixth"""
)
_CLITICS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am", "'s": "is"}
# simplemma does not change these, since each is also a lemma.
_PAST_FORMS = _parse_pairs("broke=break, felt=feel, gone=go, won=win, left=leave, stole=steal, woke=wake")

_UNSEEN_ZIPF = 1.3  # a little below a word that SUBTLEX saw once
_CONTENT_POS = {"Noun", "Verb", "Adjective", "Adverb"}
# Words that SUBTLEX puts in those classes, although they are function words.
_FUNCTION_WORD_PATTERN = re.compile(
    """be|do|have|can|could|may|might|must|ought|shall|should|will|would|ain|couldn|shouldn|hasn
    |here|there|where|when|why|how|now|then|so|too|very|just|really|quite|rather|only|even|still|yet|also
    |again|once|twice|ever|never|always|often|sometimes|already|soon|ago|almost|enough|else|well|maybe|perhaps
    |up|down|in|out|on|off|over|under|around|about|away|along|ahead|apart|aside|inside|outside|together
    |more|most|less|least|much|lot|either|neither|anyway|anyways|anymore|somehow|however|besides|therefore
    |thus|though|instead|otherwise|actually|(some|any|every|no|else)where|(when|where|what|who)ever|okay|please""",
    re.VERBOSE,
)


def expand_word(word: str) -> list[str]:
    """Expand a contraction or spoken form to its written words. Any other word is returned alone.

    >>> expand_word("gonna"), expand_word("didn't"), expand_word("dog's"), expand_word("jumpin")
    (['going', 'to'], ['did', 'not'], ['dog'], ['jumping'])
    """
    if expansion := _SPOKEN_FORMS.get(word) or _NUMBERS.get(word):
        return expansion.split()
    if "-" in word:
        return [expansion for part in word.split("-") if part for expansion in expand_word(part)]
    for clitic, full_form in _CLITICS.items():
        if word.endswith(clitic) and (stem := word.removesuffix(clitic)):
            possessive = clitic == "'s" and not _is_function_word(stem)
            return [stem] if possessive else [*expand_word(stem), full_form]
    if (
        word.endswith("in")
        and _get_part_of_speech(word) == ""
        and _get_part_of_speech(word + "g")
        and not _is_name(word)
    ):
        return [word + "g"]
    return [word]


@lru_cache(maxsize=100_000)
def lemmatize_word(word: str) -> str:
    """Return the dictionary form of a word.

    >>> lemmatize_word("toys"), lemmatize_word("went"), lemmatize_word("playing"), lemmatize_word("breaked")
    ('toy', 'go', 'play', 'break')
    """
    dictionary_lemma = _PAST_FORMS.get(word) or simplemma.lemmatize(word, lang="en").casefold()
    # simplemma has gaps (sitting), unlikely readings (singe for singing), and no child's own forms (runned).
    verb = (
        _find_regular_verb(word) if _get_part_of_speech(word) in ("Verb", "") and not _is_name(word) else None
    )
    return (
        lemmatize_word(verb)
        if verb
        and (dictionary_lemma == word or get_zipf_frequency(verb) > get_zipf_frequency(dictionary_lemma))
        else dictionary_lemma
    )


def is_content_word(word: str) -> bool:
    """Return whether a dictionary lists this lemma as a noun, verb, adjective or adverb.

    Names, misspellings and fragments are excluded, since their embeddings reflect only their spelling.
    """
    if len(word) < 3 or not word.isalpha() or _is_name(word) or _is_function_word(word):
        return False
    if (
        len(word) < 5 and get_zipf_frequency(word) < 2.5
    ):  # short and rare: more often the start of another word
        return False
    return _get_part_of_speech(word) in _CONTENT_POS or simplemma.is_known(word, lang="en")


def get_zipf_frequency(word: str) -> float:
    """Return the word's frequency: log10 of its occurrences in a billion words."""
    usage = load_word_usage().get(word)
    return usage.zipf if usage else _UNSEEN_ZIPF


def _get_part_of_speech(word: str) -> str:
    usage = load_word_usage().get(word)
    return usage.dominant_pos if usage else ""


def _is_name(word: str) -> bool:
    part_of_speech = _get_part_of_speech(word)
    return part_of_speech == "Name" if part_of_speech else simplemma.lemmatize(word, lang="en")[0].isupper()


def _is_function_word(word: str) -> bool:
    return _get_part_of_speech(word) not in {"", "Name", *_CONTENT_POS} or bool(
        _FUNCTION_WORD_PATTERN.fullmatch(word)
    )


def _find_regular_verb(word: str) -> str | None:
    """Return the verb that gives this word by the rules for -ing, -ed and -s."""
    if match := re.fullmatch(r"(.*[aeiouy].*)(?:ing|ed)", word):
        stem = match[1]
        # `taping` is from `tape`, since `tap` would have doubled its consonant.
        has_dropped_e = re.search(r"(?<![aeiou])[aeiou][^aeiouwxy]$", stem)
        stems = [stem + "e", stem] if has_dropped_e else [stem, stem + "e"]
        stems += [stem[:-1]] if stem[-2:] == 2 * stem[-1] else []
    else:
        stems = [word[:-1]] if re.search(r"..[^s]s$", word) else []
    usage = load_word_usage()
    verbs = [stem for stem in stems if stem in usage and usage[stem].can_be_verb and stem != word]
    return next((verb for verb in verbs if get_zipf_frequency(verb) >= 3), None)
