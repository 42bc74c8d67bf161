"""Classify an adult's turn by the type of its last question, with rules of English grammar.

Transcribers often omit question marks, so word order decides first and the mark second.
"""

import re
from collections.abc import Iterable
from enum import StrEnum

from .annotations import strip_annotations
from .words import BACKCHANNELS, FILLERS, tokenize_text


class QuestionType(StrEnum):
    """The four classes of Szojka, Yashraj and Lyon (2025), from the most open to no question."""

    INVITATION = "invitation"
    WH = "wh"
    OPTION_POSING = "option_posing"
    NON_QUESTION = "non_question"


_WH = r"(?:what|where|when|who|whom|whose|which|why|how|whereabouts)"
_PREPOSITION = r"(?:in|on|at|to|for|from|with|about|of|by|around|under|since|until)"
_NEGATIVE = r"(?:(?:is|are|was|were|do|does|did|has|have|had|ca|could|wo|would|should|ai)n'?t)"
_MODAL = r"(?:can|could|will|would|should|shall|may|might)"
_AUXILIARY = rf"(?:{_NEGATIVE}|{_MODAL}|am|is|are|was|were|do|does|did|has|have|had)"
_PRONOUN = r"(?:i|you|ya|y'all|he|she|it|we|they|there)"
_NOUN_PHRASE_START = (
    r"(?:that|this|these|those|the|your|his|her|their|my|our|any\w*|some\w+|every\w+|most|people)"
)
_DISCOURSE_MARKER = (
    r"(?:oh|okay|ok|and|but|so|or|well|now|then|yeah|yes|yep|no|right|all right|alright|anyway|also"
    r"|actually|just|like"
    r"|please|good|great|sorry|i mean|you know(?! what| how| wh)|let's see|see|because|first|next|plus|say)"
)
_POLITE_FRAME = (
    r"(?:(?:can|could|would|will) you|(?:i|we)(?:'d| would)? (?:really )?(?:want|need|like"
    r"|love) (?:for )?you to"
    r"|do you think you (?:can|could)|(?:i wonder|i was wondering) if you (?:can|could)|why don't you"
    r"|go ahead and|try (?:to|and)|you (?:can|could)|if you (?:can|could))"
)
_REQUEST_VERB = (
    r"(?:(?:tell|telling) (?:me|us)|describe|explain|talk (?:to )?(?:me|us)|help me understand"
    r"|walk me through"
    r"|(?:i|we)(?:'d| would)? (?:want|like|need) to (?:know|hear))"
)
_NARRATIVE = (
    r"(?:(?:about |exactly )?what(?:'s| is| was| has| had| else| all| exactly)* (?:happen\w*"
    r"|going on)(?! to\b)"
    r"|(?:what(?:'s| is| was) )?the (?:very )?(?:first|next|last) thing that happen\w*)"
)
# Only these subjects follow the verb in a question alone: "do it" is a command, and "have you" a question.
_INVERSION = (
    rf"(?:(?:do|don't|have|haven't|had) (?:i|you|ya|y'all|we|they)|d'you|didja"
    rf"|(?!do |don't |have |had |did (?:it|that|this) ?$){_AUXILIARY} {_PRONOUN})"
)

_SENTENCE = re.compile(r"(?:\b(?i:mrs?|ms|dr|st)\.|\.(?=\d)|\.\.+(?! *[A-Z])|[^.?!])+[.?!]*")
_QUOTATION = re.compile(r"[\"“][^\"“”]*[\"”]")
_CLAUSE_BOUNDARY = re.compile(r"[,;:—–…]|--|\.\.+| - ")
_LEADING_MARKERS = re.compile(rf"(?:{_DISCOURSE_MARKER}(?: |$))*")
_REPETITION = re.compile(r"(?<!\S)(\S+(?: \S+)?)(?: \1(?!\S))+")
_REPORTING = re.compile(
    r"\b(?:say|says|said|saying|ask(?:s|ed|ing)(?: \w+)?|thought|thinking|goes|going|(?:was|'m|'s|'re) like)$"
)
_REQUEST = re.compile(rf"(?:{_POLITE_FRAME} )?(?:(?:please|just|maybe|now) )*{_REQUEST_VERB}\b ?(.*)")
_EMBEDDED_REQUEST = re.compile(
    r"(?<!n't )(?<!would )\btell me (?=more|every|all|about|what happen|\w+ story)(.*)"
)
_OPEN_REQUEST = re.compile(
    r"(?:(?:a|little|bit|some|lot|just|in your own words|again|please|now) )*"
    rf"(?:$|(?:more|everything|all|anything|about|through|as much|(?:\w+ ){{1,2}}story|{_NARRATIVE}"
    r"|what you (?:can )?remember|why you(?:'re| are)? (?:came|here)|from the)\b)"
)
_INVITATION = re.compile(
    rf"(?:(?:after|before) that )?(?:{_NARRATIVE}\b|what(?: comes| came)? next$|say more\b)"
)
_CONTINUATION = re.compile(r"(?:(?:okay|and|so) )*(?:then what|(?:then|and|next|after that) \?)(?: \?)?")
_WH_QUESTION = re.compile(
    rf"(?:{_PREPOSITION} )?(?:{_WH}(?:'(?:s|d|re|ll|ve)| {_AUXILIARY}| else| about)"
    r"|(?:what|which|who) (?!i |you |he |she |it |we |they |an? |the )\w+(?:ed|s)"
    r"|how come|why not|what if|what for|(?:who|what) (?:told|said|took|gave|broke|came|went|saw|put"
    r"|made|hit)"
    rf"|(?:what|which|whose|how|where) (?:(?!{_PRONOUN}\b|{_NOUN_PHRASE_START}\b)\S+ ){{1,6}}{_AUXILIARY}"
    r"|(?:what|which) (?:kinds?|sorts?|types?|part|colou?r|time)|how (?:many|much|long|old|often|far))\b"
)
# "Which is nice" and "who is my friend" continue a statement.
_RELATIVE_CLAUSE = re.compile(rf"(?:{_PREPOSITION} )?(?:which|who|whose|whom)\b(?! (?:one|else|way))")
_EMBEDDED_WH_QUESTION = re.compile(
    rf"\b{_WH}(?: (?:(?:kinds?|sorts?|types?) of )?(?!{_PRONOUN}\b)\w+)? {_INVERSION}\b|\b(?:how"
    rf"|what) about\b"
)
_OPTION_QUESTION = re.compile(
    rf"{_INVERSION}\b|(?:is|are|was|were|does|did|has|{_MODAL}|(?!don'?t){_NEGATIVE}) {_NOUN_PHRASE_START}\b"
)
_UNMARKED_OPTION_QUESTION = re.compile(
    r"(?:is|are|was|were|does|did) (?!not\b)\S+ \S+|any(?:thing|body|one) (?:else|at all)\b|any (?!way|time)"
)
_LATE_OPTION_QUESTION = re.compile(
    rf"{_INVERSION}$|(?:is|was|does|did|are|were|do) (?:there|they|he|she)\b|(?:is|was|does|did) (?:it"
    rf"|your)\b"
)
_EMBEDDED_OPTION_QUESTION = re.compile(
    r"(?<!neither )(?<!nor )(?<!so )(?<!only )"
    rf"\b(?:(?:do|did|have|are|were|would|can|could|don't|didn't) you(?! know$| know (?:i|it|the)\b)"
    rf"|(?:does|did|has) (?:he|she)|(?!don'?t){_NEGATIVE} (?:you|he|she|they|we))\b"
)
_TAG = re.compile(
    rf"\b(?:(?!don'?t |\S+ there){_NEGATIVE} {_PRONOUN}|don't (?:you|they|we)"
    rf"|there\b.{{3,80}} {_NEGATIVE} there"
    rf"|(?:not|\w+n't) .{{1,80}} (?:{_AUXILIARY} (?:you|he|she|they)|(?:is|was) it)"
    r"|is (?:that|this) (?:right|correct|true))$"
)
_INVARIANT_TAG = re.compile(r"(?i)\b(?:\w+\W+){2}\w+, (?:right|correct|huh|eh)\W*$")
# A statement about the listener's own experience asks for confirmation (Labov and Fanshel's B-event).
_DECLARATIVE_QUESTION = re.compile(
    r"(?:(?:and|but|well|oh|okay|yeah) )*(?:"
    r"so you(?:'re|'ve)?(?!'| (?:know|can|could|just|need|should|will|have to|said|told|tell)\b)"
    r"|you (?:mean|ever|probably|must (?:be|have)|remember|wanna|gonna)|(?:it )?sounds (?:like"
    r"|as though|as if) you"
    r"|i(?:'m sure| take it| assume| gather| presume| guess| suppose| bet| imagine) (?:that )?you"
    r"|i (?:don't|do not) know (?:if|whether) you)\b"
)
_INDIRECT_QUESTION = re.compile(
    rf"\b(?:(?:i(?:'m| am| was)?(?: just)? wonder(?:ing|ed)?|^wonder) (?:(?P<wh>{_WH})|if|whether)"
    rf"|i (?:don't|do not) know (?P<second_person_wh>{_WH}) (?:\w+ )?your?(?! (?:can|could|would|call)))\b"
)
# A wh-question with its verb left out: "which one", "where you from".
_ELLIPTICAL_WH_QUESTION = re.compile(
    rf"(?:{_PREPOSITION} )?(?:{_WH}(?: {_PREPOSITION})?|(?:what|which|whose) (?!{_PRONOUN}\b)\w+"
    rf"|where {_PRONOUN} (?:from|at)|(?:what|where|how) you \w+ing\b.*)"
)
_WH_WORD_AT_EDGE = re.compile(rf"^(?:{_PREPOSITION} )?{_WH}\b|\b{_WH}(?: \w+)?$|\bwhat (?:kind|sort|type)\b")
_SUBORDINATE_CLAUSE = re.compile(rf"when (?:{_PRONOUN}|{_NOUN_PHRASE_START})\b")
_MAX_CLAUSE_PARTS = 8  # keeps the time linear in a sentence of any length
_VOCALIZATIONS = FILLERS | BACKCHANNELS - {"oh", "okay", "ok"}
_CHECKS_OF_UNDERSTANDING = frozenset({"", "okay", "ok", "you know", "you see", "all right", "alright"})


def classify_questions(texts: Iterable[str]) -> list[str]:
    """Classify each adult turn as `invitation`, `wh`, `option_posing` or `non_question`.

    Parameters
    ----------
    texts : iterable of str
        English turns. A turn with several questions takes the type of the last. A missing value is a
        `non_question`.

    Returns
    -------
    list of str
        One type for each text.

    Examples
    --------
    >>> classify_questions(["Tell me more about that.", "where was he", "He left, didn't he", "I see."])
    ['invitation', 'wh', 'option_posing', 'non_question']
    """
    if isinstance(texts, str):
        raise ValueError(f"`texts` must be a list of strings, not the single string {texts[:40]!r}.")
    return [_classify_turn(text if isinstance(text, str) else "").value for text in texts]


def _classify_turn(text: str) -> QuestionType:
    text = strip_annotations(text)
    # A question in quotation marks is reported speech, unless it is the whole turn.
    text = text if _QUOTATION.fullmatch(text) else _QUOTATION.sub(" that ", text)
    for sentence in reversed(_SENTENCE.findall(text)):
        if question_type := _classify_sentence(sentence):
            return question_type
    return QuestionType.NON_QUESTION


def _classify_sentence(sentence: str) -> QuestionType | None:
    """Return the type of the sentence's last question, or None if it has none."""
    has_mark = "?" in sentence
    parts = [_normalize_clause(part) for part in _CLAUSE_BOUNDARY.split(sentence)]
    whole = _normalize_clause(sentence)
    if whole in _CHECKS_OF_UNDERSTANDING:
        return None
    if _CONTINUATION.fullmatch(whole + " ?" * has_mark):
        return QuestionType.INVITATION
    # Commas also mark hesitations inside a clause, so each clause is read with the parts that follow.
    question_type, previous = None, ""
    for index, part in enumerate(parts):
        if not (opening := _strip_markers(part)):
            continue
        if not has_mark and _REPORTING.search(previous) and not previous.startswith("you "):
            return question_type
        clause = _normalize_clause(" ".join([opening, *parts[index + 1 : index + _MAX_CLAUSE_PARTS]]))
        current = _classify_clause(clause, is_initial=not previous, has_mark=has_mark)
        # In "what kind, uh, do you like", the inversion belongs to the wh-word before it.
        is_wh_continuation = current is QuestionType.OPTION_POSING and _is_wh_phrase(previous)
        question_type = QuestionType.WH if is_wh_continuation else current or question_type
        previous = opening
    if question_type := question_type or _classify_embedded_question(_strip_markers(whole), has_mark):
        return question_type
    is_declarative = _DECLARATIVE_QUESTION.match(whole) or _INVARIANT_TAG.search(sentence)
    return QuestionType.OPTION_POSING if is_declarative else None


def _classify_clause(clause: str, is_initial: bool, has_mark: bool) -> QuestionType | None:
    """Classify a clause by the words that open it."""
    if request := _REQUEST.match(clause):
        return _classify_request(request[1])
    if _INVITATION.match(clause) and not re.search(r"happen\w* (?:is|was)\b", clause):
        return QuestionType.INVITATION
    if _WH_QUESTION.match(clause):
        is_relative = _RELATIVE_CLAUSE.match(clause) and (not is_initial or clause.startswith("which "))
        if is_relative and not has_mark and not _EMBEDDED_WH_QUESTION.match(clause):
            return None
        is_direct = (
            is_initial or has_mark or _EMBEDDED_WH_QUESTION.match(clause) or clause.startswith("what's ")
        )
        return QuestionType.WH if is_direct else None
    if is_initial or has_mark:
        is_option = _OPTION_QUESTION.match(clause) or (is_initial and _UNMARKED_OPTION_QUESTION.match(clause))
    else:
        is_option = _EMBEDDED_OPTION_QUESTION.match(clause) or _LATE_OPTION_QUESTION.match(clause)
    return QuestionType.OPTION_POSING if is_option else None


def _classify_request(topic: str) -> QuestionType:
    """Classify what follows "tell me": the whole event, a choice, or one detail."""
    if _OPEN_REQUEST.match(topic) and not _EMBEDDED_WH_QUESTION.match(topic.removeprefix("about ")):
        return QuestionType.INVITATION
    if topic.startswith(("if ", "whether ")) or _OPTION_QUESTION.match(topic):
        return QuestionType.OPTION_POSING
    return QuestionType.WH


def _classify_embedded_question(sentence: str, has_mark: bool) -> QuestionType | None:
    """Classify a sentence in which no clause opens as a question."""
    if request := _EMBEDDED_REQUEST.search(sentence):
        return _classify_request(request[1])
    if re.search(rf"\b(?:then|and|so) {_NARRATIVE}|\bwhat happen\w* (?:next|then)$", sentence):
        return QuestionType.INVITATION
    if _EMBEDDED_WH_QUESTION.search(sentence):
        return QuestionType.WH
    if _EMBEDDED_OPTION_QUESTION.search(sentence) or _TAG.search(sentence):
        return QuestionType.OPTION_POSING
    if indirect := _INDIRECT_QUESTION.search(sentence):
        return QuestionType.WH if indirect.lastgroup else QuestionType.OPTION_POSING
    if _ELLIPTICAL_WH_QUESTION.fullmatch(sentence):
        return QuestionType.WH
    if not has_mark:
        return None
    is_wh = _WH_WORD_AT_EDGE.search(sentence) and not _SUBORDINATE_CLAUSE.match(sentence)
    return QuestionType.WH if is_wh else QuestionType.OPTION_POSING


def _is_wh_phrase(clause: str) -> bool:
    """Return whether `clause` opens with a wh-word and has no verb or subject of its own."""
    has_clause = re.search(rf"\b(?:{_PRONOUN}|{_AUXILIARY}|about)\b|'s", clause)
    return bool(re.match(_WH, clause)) and not has_clause and not _SUBORDINATE_CLAUSE.match(clause)


def _normalize_clause(text: str) -> str:
    """Return the words in lower case, without fillers or immediate repetitions."""
    return _REPETITION.sub(r"\1", " ".join(w for w in tokenize_text(text) if w not in _VOCALIZATIONS))


def _strip_markers(clause: str) -> str:
    return _LEADING_MARKERS.sub("", clause, count=1)
