"""Recognise the two kinds of minimal answer that studies of children's interviews count."""

import re
from collections.abc import Iterable
from enum import StrEnum

from .words import FILLERS, tokenize_text


class AnswerType(StrEnum):
    DONT_KNOW = "dont_know"
    YES_NO = "yes_no"
    OTHER = "other"


_IGNORED_WORDS = FILLERS | {"well", "oh", "hm", "hmm", "mm", "really", "just", "actually", "sir", "ma'am"}
_PARTICLE = r"(?:yes|yeah|yea|yep|yup|no|nope|nah|mhmm?|mm?[- ]?hmm?|u[hm][- ]?(?:huh|hum|uh)|nuh-uh|mm-mm)"
_UNCERTAINTY = (
    r"(?:i |i'm |i am |i have |i've )?"
    r"(?:(?:don'?t|do not|can'?t|cannot|can not) (?:even )?(?:know|remember|recall)"
    r"|dunno|idk|forg[eo]t|not sure|no (?:idea|clue))"
)
# A short complement names what is not known. A second clause would be an answer.
_COMPLEMENT = (
    r"(?:anything|any ?more|exactly|either|that|it|sorry|(?:his|her|their|the|its) \w+"
    r"|(?:what|where|when|who|which|why|how|if)(?:'s)?(?: (?!but\b|maybe\b)\S+){0,4})"
)
_DONT_KNOW = re.compile(
    rf"(?:(?:i|no|sorry) )*{_UNCERTAINTY}(?: {_UNCERTAINTY})*(?: {_COMPLEMENT})?(?: {_UNCERTAINTY})?"
)
_YES_NO = re.compile(rf"{_PARTICLE}(?: {_PARTICLE})*")
_MAX_MINIMAL_ANSWER_WORDS = 16


def classify_answers(texts: Iterable[str]) -> list[str]:
    """Classify each child turn as `dont_know`, a bare `yes_no`, or `other`.

    Parameters
    ----------
    texts : iterable of str
        English turns, without the transcriber's annotations.

    Returns
    -------
    list of str
        One type for each text. A turn that goes on to say something is `other`.

    Examples
    --------
    >>> classify_answers(["Um, I don't remember.", "Uh-huh.", "No, he left."])
    ['dont_know', 'yes_no', 'other']
    """
    return [_classify_answer(text).value for text in texts]


def _classify_answer(text: str) -> AnswerType:
    tokens = tokenize_text(text)
    if len(tokens) > _MAX_MINIMAL_ANSWER_WORDS:
        return AnswerType.OTHER
    content = " ".join(token for token in tokens if token not in _IGNORED_WORDS)
    if _YES_NO.fullmatch(content) or _YES_NO.fullmatch(" ".join(tokens)):  # "uh huh" contains a filler
        return AnswerType.YES_NO
    return AnswerType.DONT_KNOW if _DONT_KNOW.fullmatch(content) else AnswerType.OTHER
