"""Remove what printing and recording software add to a transcript: line numbers and page boilerplate."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from ..times import STAMP_SEQUENCE
from .accounting import Category
from .headings import parse_named_heading
from .lines import Line, has_dialogue_words, is_field_line, is_name_like

_RECORDING = r"(?:the )?(?:interview|transcript(?:ion)?|recording|tape|audio|video|session|file|side|disc)"
END_MARKER = re.compile(
    rf"\W{{0,80}}(?:end of {_RECORDING}|{_RECORDING} (?:ends|ended|concluded|concludes|stopped|terminated))"
    r"(?: \w{1,3}| at [\d:.]{1,12}(?: ?[ap]\.?m)?)?\W{0,80}|[^\w\s]{1,40} ?end ?[^\w\s]{1,40}|(?-i:END)",
    re.IGNORECASE,
)
RULE = re.compile(r"(?:[-_=*~#/–—] ?){3,}+")
DOCUMENT_TERMS = re.compile(
    r"\btranscri(?:be|pt)|\bcertif(?:y|ie|icat)|https?://|\bwww\.\w|©|\bcopyright\b|rights reserved"
    r"|\b(?:generated|created|exported|produced|powered|converted) (?:by|with|using|automatically)\b"
    r"|\b(?:computer|auto|ai)[- ]generated\b|\bconfidential\b|\bdisclaimer\b|\bcourt report"
    r"|^meeting ended\b|^(?:subtitles|captions) by\b",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(r"\W{0,80}(?:page|p\.) ?\d+(?: ?(?:of|/) ?\d+)?\W{0,80}|[-–—]+ ?\d+ ?[-–—]+", re.I)
_PAGE_REFERENCE = re.compile(r"^page \d+\b|\bpage \d+(?: of \d+)?\W?$|^\d+ ?\| ?p ?a ?g ?e$", re.IGNORECASE)
_BARE_PAGE_NUMBER = re.compile(r"\d{1,4}(?: ?/ ?\d{1,4}| of \d{1,4})?")
_EVENT = re.compile(
    rf"(?i:\W{{0,80}}(?:(?:start|beginning) of {_RECORDING}"
    rf"|{_RECORDING} (?:begins|started|resumes|resumed|paused))"
    r"(?: \w{1,3})?\W{0,80})"
    r"|[^:?!]{1,80} (?:(?:started|stopped) (?:transcription|recording)|(?:joined|left) the (?:meeting|call))"
    # A court reporter's by-line, which names who asks the following questions.
    r"|(?:[A-Z -]{0,30}(?:CONTINUED|QUESTIONS|EXAMINATION) )?"
    r"BY (?:[A-Z.' -]{2,40}:|[MD]R?S?\. [A-Z' -]{2,30})"
    r"|By (?:Mr|Mr?s|Miss|Dr|Det|the)\b[^:]{1,40}:|[^:]{1,40}, continuing:"
    r"|(?i:\(?(?:continued|cont'd)(?: on next page)?\)?)"
)
_LINE_NUMBER = re.compile(r"(\d{1,5})[.):]?(?:\s+|$)")
_PAGE_AND_LINE_NUMBER = re.compile(r"\d{1,4}:(\d\d?)(?:\s+|$)")


def strip_line_numbers(lines: Sequence[Line]) -> None:
    """Strip the numbers that count lines or turns, and mark what lies between two numbered pages."""
    has_page_prefixes = sum(re.match(r"\d+:\d\s", line.text) is not None for line in lines) >= 3  # 12:1
    pattern = _PAGE_AND_LINE_NUMBER if has_page_prefixes else _LINE_NUMBER
    numbered = [(index, match) for index, line in enumerate(lines) if (match := pattern.match(line.text))]
    # A number alone on its line is a page's or an empty line's, unless all the numbers are alone.
    counted = [match for _, match in numbered if match.end() < len(match.string)]
    values = [int(match[1]) for match in (counted if len(counted) > 2 else [match for _, match in numbered])]
    rising_count = sum(0 < second - first <= 2 for first, second in pairwise(values))
    if rising_count < max(3, 0.5 * (len(values) - 1), 0.3 * (len(lines) - len(numbered) + len(values))):
        _strip_fifth_line_numbers(lines, numbered)
        return
    last_index, last_value = -1, None
    following_values = [int(match[1]) for _, match in numbered[1:]] + [0]
    for (index, match), following in zip(numbered, following_values, strict=True):
        value, line = int(match[1]), lines[index]
        continues = last_value is not None and 0 < value - last_value <= 2
        if not (continues or 0 < following - value <= 2 or (value == 1 and last_value is not None)):
            if match.end() == len(line.text):
                line.category, line.starts_page = Category.BOILERPLATE, True
            continue
        if value == 1 and last_value is not None and last_value > 2:
            line.starts_page = True
            _mark_page_margin(lines[last_index + 1 : index])
        line.consume(match.end(), Category.MARKUP)
        if not line.text:
            line.category = Category.MARKUP
            if index + 1 < len(lines):
                lines[index + 1].follows_blank = True
        last_index, last_value = index, value


def _strip_fifth_line_numbers(lines: Sequence[Line], numbered: Sequence[tuple[int, re.Match[str]]]) -> None:
    """Strip the numbers of a file that numbers every fifth line."""
    matches = dict(numbered)
    for index, match in numbered:
        neighbors = [int(other[1]) - step for step in (-5, 5) if (other := matches.get(index + step))]
        if int(match[1]) % 5 == 0 and int(match[1]) in neighbors and match.end() < len(match.string):
            lines[index].consume(match.end(), Category.MARKUP)


def _mark_page_margin(lines: Sequence[Line]) -> None:
    for line in lines:
        if not (
            line.utterance
            or line.is_styled_heading
            or parse_named_heading(line.text)
            or _is_speech(line.text)
        ):
            line.category = Category.BOILERPLATE


def mark_boilerplate(lines: Sequence[Line], get_label_size: Callable[[str], int]) -> None:
    """Mark page numbers, running headers and footers, and the notices of meeting software.

    `get_label_size` gives the length of the speaker's label that opens a text, or 0.
    """
    lines = [line for line in lines if line.category is not Category.MARKUP]
    unlabelled, is_awaited = [], False  # Awaited: the speech under a label on a line of its own.
    for line in lines:
        size = get_label_size(line.text)
        if line.utterance or size or line.category:
            is_awaited = size == len(line.text) if not line.category else is_awaited
        elif _is_page_number(line, is_awaited):
            line.category, line.starts_page = Category.BOILERPLATE, True
        elif _is_notice(line.text) and (line.follows_blank or not is_awaited):
            line.category = Category.BOILERPLATE
        elif STAMP_SEQUENCE.fullmatch(line.text):
            continue
        elif is_awaited:
            is_awaited = False
        else:
            unlabelled.append(line)
    _mark_running_headers(lines, [line for line in unlabelled if not parse_named_heading(line.text)])


def _is_page_number(line: Line, is_awaited: bool) -> bool:
    text = line.text
    if len(text) > 200 or (is_awaited and not line.follows_blank):
        return False
    if _BARE_PAGE_NUMBER.fullmatch(text):
        return line.starts_page or (line.follows_blank and not is_awaited)
    return bool(_PAGE_NUMBER.fullmatch(text) or (_PAGE_REFERENCE.search(text) and not _is_speech(text)))


def _is_notice(text: str) -> bool:
    if len(text) > 200:
        return False
    return bool(
        END_MARKER.fullmatch(text)
        or RULE.fullmatch(text)
        or (_EVENT.fullmatch(text) and not text[0].islower())
    )


def _is_speech(text: str) -> bool:
    return not DOCUMENT_TERMS.search(text) and (text[:1].islower() or has_dialogue_words(text))


def _mark_running_headers(lines: Sequence[Line], candidates: Sequence[Line]) -> None:
    """Mark the `candidates` that recur, or that are titles next to a page break."""
    candidates = [line for line in candidates if len(line.text) <= 200 and not _is_speech(line.text)]
    counts = Counter(line.text for line in candidates)
    masked_counts = Counter(re.sub(r"\d+", "0", line.text) for line in candidates)
    boilerplate = {line.text for line in lines if line.category is Category.BOILERPLATE}
    marginal = set()
    for line in candidates:
        is_title = is_name_like(line.text) and " " in line.text and not line.is_styled_heading
        is_document_line = DOCUMENT_TERMS.search(line.text) is not None
        is_opening_line = line.text == lines[0].text and " " in line.text and line.text[0].isalnum()
        min_count = 2 if is_document_line or is_opening_line else 3 if is_title else math.inf
        if counts[line.text] >= min_count or (line.text in boilerplate and not line.text.isdigit()):
            line.category = Category.BOILERPLATE
        elif (
            is_document_line or is_field_line(line.text) or masked_counts[re.sub(r"\d+", "0", line.text)] > 1
        ):
            marginal.add(id(line))
    # A header may also repeat a line such as `Interviewer: Dana Smith` from the top of the file.
    top_texts = {line.text for line in lines[:8] if is_name_like(line.text.partition(":")[2])}
    marginal |= {id(line) for line in lines[8:] if line.text in top_texts}
    for ordered in (lines, lines[::-1]):
        is_margin = False
        for line in ordered:
            if id(line) in marginal and (is_margin or line.starts_page):
                line.category = Category.BOILERPLATE
            is_margin = line.category is Category.BOILERPLATE and (is_margin or line.starts_page)
            is_margin |= line.starts_page and ordered is not lines
