"""Divide the lines of a typed transcript into header, turns, headings and footer."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ..annotations import strip_annotations
from ..problems import ProblemKind
from ..speakers import normalize_speaker
from ..times import STAMP, has_unpadded_milliseconds
from ..words import tokenize_text
from .accounting import Category
from .context import FileContext
from .headings import clean_heading, is_capitals_heading, is_shout, is_styled_heading, parse_named_heading
from .line_labels import assign_speakers, split_inline_labels, strip_leading_fields
from .line_times import assign_times
from .lines import ROLE_WORDS, Line, has_dialogue_words, is_field_line, is_name_like, is_sentence_end
from .pages import DOCUMENT_TERMS, END_MARKER, RULE, mark_boilerplate, strip_line_numbers
from .speaker_prefixes import LabelLayout, infer_label_layout, is_role_name
from .utterance import Utterance

# Ten hours of speech are about 500,000 characters, or 12,000 lines of a court transcript.
MAX_CHARACTERS = 2_000_000
MAX_PARAGRAPHS = 100_000
_INVISIBLE = re.compile(r"[\u200b\u200e\u200f\ufeff\x1a]")
_OTHER_SPACE = re.compile(r"[\u00a0\u2000-\u200a\u202f\u3000]")
_TITLE_WORDS = frozenset(tokenize_text("interview transcript transcription confidential study project"))
_PERSONAL_WORDS = frozenset(tokenize_text("i i'm i'll me my we we're you your he she they then and because"))


def check_text_size(character_count: int, paragraph_count: int, context: FileContext) -> None:
    """Raise InputError if a typed transcript is longer than any interview."""
    for count, limit, unit in (
        (character_count, MAX_CHARACTERS, "characters of text"),
        (paragraph_count, MAX_PARAGRAPHS, "lines or paragraphs"),
    ):
        if count > limit:
            message = f"The file has {count:,} {unit}, and the limit for a typed transcript is {limit:,}."
            remedy = "Keep one interview in each file, or save many interviews as one CSV table."
            raise context.make_error(ProblemKind.LIMIT_EXCEEDED, message, remedy)


def read_lines(source: Iterable[Line], context: FileContext) -> list[Utterance]:
    """Read an utterance for each label in `source`, and record every other character in `context`."""
    lines = list(_drop_blank_lines(source, context))
    typed = [line for line in lines if not line.utterance]
    context.has_unpadded_milliseconds = has_unpadded_milliseconds("\n".join(line.text for line in typed))
    _mark_repeated_labels(typed)
    strip_line_numbers(typed)
    strip_leading_fields([line for line in typed if not line.category], context)
    layout = infer_label_layout([line.text for line in typed if not line.category], context.roles)
    mark_boilerplate(lines, layout.get_label_size)
    lines = split_inline_labels(lines, layout, context)
    assign_speakers(lines, layout, context)
    assign_times(lines, context)
    _mark_initials(lines)

    body = [line for line in lines if not line.category]
    header_size = _count_header_lines(body, layout, context)
    phase = _mark_header(body[:header_size], body[header_size:])
    _mark_footer(lines, layout, context)
    for line in lines:
        if line.category in (Category.HEADER, Category.FOOTER) and line.text.endswith("?"):
            message = (
                f"This question has no speaker's label, and was set aside as part of the {line.category}."
            )
            context.warn(line.number, message, "If it was spoken, label it as the other turns are labelled.")
    utterances = _build_utterances([line for line in body if not line.category], phase, context)
    for line in lines:
        _record_line(line, context)
    return utterances


def _drop_blank_lines(source: Iterable[Line], context: FileContext) -> Iterator[Line]:
    follows_blank = starts_page = False
    for line in source:
        starts_page |= line.starts_page or "\f" in line.text
        if not line.text.isascii() or "\x1a" in line.text:
            context.record(line.number, Category.MARKUP, "".join(_INVISIBLE.findall(line.text)))
            line.text = _OTHER_SPACE.sub(" ", _INVISIBLE.sub("", line.text))
        line.text = line.text.strip()
        if line.text or line.utterance:
            line.follows_blank, line.starts_page = follows_blank, starts_page
            starts_page = False
            yield line
        follows_blank = not (line.text or line.utterance)


def _record_line(line: Line, context: FileContext) -> None:
    if line.category in (None, Category.TIME, Category.MARKUP):
        for category, text in line.parts:
            context.record(line.number, category, text)
    elif line.category:
        context.record(
            line.number, line.category, " ".join([*(text.strip() for _, text in line.parts), line.text])
        )


def _mark_repeated_labels(lines: Sequence[Line]) -> None:
    """Mark the initials, name and time above a label that repeats them, in text copied from Teams."""
    for index, (name, time, label) in enumerate(zip(lines, lines[1:], lines[2:], strict=False)):
        stamp = label.text.removeprefix(f"{name.text} ")
        if stamp != label.text and time.text.startswith(stamp) and STAMP.fullmatch(stamp):
            has_initials = index > 0 and lines[index - 1].text == _get_initials(name.text)
            for line in lines[index - has_initials : index + 2]:
                line.consume(len(line.text), Category.LABEL)
                line.category = Category.MARKUP


def _get_initials(name: str) -> str:
    return "".join(word[0] for word in name.split()).upper()


def _mark_initials(lines: Sequence[Line]) -> None:
    """Mark the initials that stand for a speaker's picture above the label in text copied from Teams."""
    for line, label in pairwise(lines):
        initials = _get_initials(label.speaker)
        if len(initials) > 1 and label.is_empty_label and not line.speaker and line.text == initials:
            line.consume(len(line.text), Category.LABEL)
            line.category = Category.MARKUP


def _count_header_lines(lines: Sequence[Line], layout: LabelLayout, context: FileContext) -> int:
    """Count the lines above the first turn. Among them, `Interviewer: Dana Smith` is a field."""
    labels = [(index, line) for index, line in enumerate(lines) if line.speaker]
    counts = Counter(normalize_speaker(line.speaker) for _, line in labels)
    # No header reaches past a question, a time stamp, a table of speech or a speaker's second label.
    candidates: dict[int, str] = {}
    seen, limit = set(), len(lines)
    for index, line in labels:
        key, value = normalize_speaker(line.speaker), _get_label_value(lines[index : index + 20])
        is_stamped = not math.isnan(line.start) and (key in layout.names or counts[key] > 1)
        if key in seen or "?" in value or line.utterance or is_stamped:
            limit = index
            break
        candidates[index] = value
        seen |= {key} if value else set()
    field_indices = [
        i for i, line in enumerate(lines[:limit]) if not line.speaker and is_field_line(line.text)
    ]
    last_field = max((i for i in field_indices if not lines[i].text.lower().startswith("note")), default=-1)
    size = limit
    for index, value in candidates.items():
        speaker = lines[index].speaker
        key = normalize_speaker(speaker)
        if key in layout.names or counts[key] > 1 or is_role_name(speaker):
            is_field = _is_person_description(value, in_field_block=index < last_field)
        else:
            is_field = index < last_field or {"i", "i'm", "i'll", "you", "we", "me"}.isdisjoint(
                tokenize_text(value)
            )
        if not is_field:
            size = index
            break
    if size == len(lines) and not field_indices:
        return labels[0][0] if labels else size
    fields = [lines[index] for index, value in candidates.items() if index < size and is_name_like(value)]
    fields = [line for line in fields if normalize_speaker(line.speaker) in layout.names]
    is_adjacent = (
        fields and size < len(lines) and lines[size - 1] is fields[-1] and math.isnan(lines[size].start)
    )
    if is_adjacent and not field_indices and lines[size].follows_blank == lines[size - 1].follows_blank:
        message = f"What follows '{fields[0].speaker}' looks like a name, so this line was read as a header."
        remedy = "If it is speech, end it with a full stop. If not, add an empty line below the header."
        context.warn(fields[0].number, message, remedy)
    return size


def _get_label_value(lines: Sequence[Line]) -> str:
    """Return what follows the first label. Under `Child: Amy`, a capitalized line is another field."""
    label, below = lines[0], []
    for line in lines[1:]:
        if line.speaker or is_field_line(line.text):
            break
        below.append(line.text)
    if not label.text:
        return " ".join(below[:1])
    is_wrapped = below and (len(label.speaker) == 1 or below[0][0].islower())
    return " ".join([label.text, *below]) if is_wrapped else label.text


def _is_person_description(value: str, in_field_block: bool) -> bool:
    """Return whether the text after a speaker's label identifies the speaker. In doubt it is speech."""
    if has_dialogue_words(value):
        return False
    words = set(tokenize_text(strip_annotations(value)))
    is_demographic = (
        len(words) <= 8 and re.search(r"\d(?!.*[.!]$)|male\b|\byears?\b", value[:200]) is not None
    )
    is_role = words <= ROLE_WORDS | {"the"}
    is_description = in_field_block and not value.endswith((".", "!"))
    return not value or (bool(words) and (is_name_like(value) or is_demographic or is_role or is_description))


def _mark_header(header: Sequence[Line], dialogue: Sequence[Line]) -> str:
    """Mark the `header` lines, and return the phase that a heading among them opens."""
    phase, heading = "", None
    has_later_headings = any(not line.speaker and is_styled_heading(line) for line in dialogue)
    for line in header:
        line.category = Category.HEADER
        name = "" if line.speaker else parse_named_heading(line.text)
        is_title = line.speaker or not _TITLE_WORDS.isdisjoint(tokenize_text(line.text))
        if name or (not is_title and (is_styled_heading(line) or is_capitals_heading(line.text))):
            phase, heading = name or clean_heading(line.text), line
        elif (
            heading
            and strip_annotations(line.text)
            and not (has_later_headings or parse_named_heading(heading.text))
        ):
            phase, heading = "", None  # It was the title of the text below it.
    if heading:
        heading.category = Category.HEADING
    return phase


def _mark_footer(lines: Sequence[Line], layout: LabelLayout, context: FileContext) -> None:
    """Mark the lines below the last turn."""
    last_index = -1
    has_ended = False
    for index, line in enumerate(lines):
        if line.speaker and not line.category:
            is_known = line.utterance or normalize_speaker(line.speaker) in layout.names
            # Below END OF INTERVIEW, `Interviewer: Dana Smith` is a signature.
            if not has_ended or (
                is_known and not is_name_like(line.text) and not DOCUMENT_TERMS.search(line.text)
            ):
                last_index, has_ended = index, False
        elif line.category is Category.BOILERPLATE and last_index >= 0 and END_MARKER.fullmatch(line.text):
            has_ended = True
    if last_index < 0:
        return
    body = [line for line in lines[:last_index] if not line.category]
    continuations = [
        b for a, b in pairwise(body) if not b.speaker and not a.is_empty_label and _is_prose(b.text)
    ]
    previous = lines[last_index]
    for index, line in enumerate(lines[last_index + 1 :], last_index + 1):
        if line.category is Category.BOILERPLATE:
            starts_footer = bool(END_MARKER.fullmatch(line.text) or RULE.fullmatch(line.text))
        else:
            starts_footer = not line.category and _is_footer_start(
                line, previous, line is lines[-1], continuations, context
            )
        if starts_footer:
            for footer_line in lines[index:]:
                footer_line.category = Category.FOOTER
            return
        previous = previous if line.category else line


def _is_prose(text: str) -> bool:
    is_heading = parse_named_heading(text) or is_capitals_heading(text)
    return not (is_heading or is_field_line(text)) and bool(strip_annotations(text))


def _is_footer_start(
    line: Line, previous: Line, is_last: bool, continuations: Sequence[Line], context: FileContext
) -> bool:
    """Decide whether `line`, below the last label, is a footer. `continuations` are those of other turns."""
    text = line.text
    if previous.utterance:
        return True
    if (previous.is_empty_label and not line.follows_blank) or not strip_annotations(text):
        return False
    is_personal = not _PERSONAL_WORDS.isdisjoint(tokenize_text(text)) and text.lower().split()[0] != "thank"
    if is_field_line(text):
        return not text.lower().startswith(("note", "comment"))
    if DOCUMENT_TERMS.search(text) and (not text[0].islower() or "://" in text or line.follows_blank):
        return True
    # Otherwise only the layout can tell: no other turn goes on in this way, or ends without punctuation.
    if previous.is_empty_label or text[0].islower() or not line.follows_break(previous):
        return False
    precedents = [other for other in continuations if other.follows_blank or not line.follows_blank]
    is_unfinished = is_last and not is_sentence_end(text) and is_sentence_end(previous.text)
    if precedents and not is_unfinished:
        return False
    is_footer = not is_personal and "?" not in text and (line.follows_blank or not is_sentence_end(text))
    reading = "a footer" if is_footer else "more of that turn"
    message = f"This line below the last turn has no label, and was read as {reading}."
    context.warn(
        line.number, message, "If it is speech, give it a label. If not, put END OF INTERVIEW above it."
    )
    return is_footer


def _build_utterances(lines: Sequence[Line], phase: str, context: FileContext) -> list[Utterance]:
    """Join each label with the speech below it, and mark the headings and notes in between."""
    is_shouted = sum(line.text.isupper() for line in lines) > sum(bool(line.text) for line in lines) / 2
    labels = [normalize_speaker(line.speaker) for line in lines if line.speaker]
    alternates = sum(first == second for first, second in pairwise(labels)) <= max(1, len(labels) / 20)
    is_line_per_turn = len(labels) >= 0.9 * len(lines)
    turns: list[tuple[Utterance, list[Line]]] = []
    note, label_count = None, 0
    for index, line in enumerate(lines):
        if line.speaker:
            row = line.utterance or Utterance(line.speaker, "", line.number, line.start, line.end)
            if (
                line.utterance
                and turns
                and row.session != turns[-1][0].session
                and not lines[index - 1].category
            ):
                phase = ""
            turns.append((row._replace(phase=row.phase or phase), [line]))
            note, label_count = None, label_count + 1
            continue
        row, members = turns[-1]
        following = lines[index + 1] if index + 1 < len(lines) else None
        if heading := _parse_heading(line, members[-1], following, is_shouted, context):
            line.category, phase = Category.HEADING, heading
        elif members[0].utterance or _is_note(line, members[-1], note, context):
            line.category, note = Category.ANNOTATION, line
        elif row.phase != phase:  # The speaker goes on under a new heading.
            turns.append((Utterance(row.speaker, "", line.number, line.start, line.end, phase), [line]))
        else:
            is_between_own_turns = (
                label_count < len(labels) and labels[label_count] == labels[label_count - 1]
            )
            is_new_sentence = (
                line.follows_break(members[-1]) and line.text[0].isupper() and bool(members[-1].text)
            )
            if alternates and is_between_own_turns and is_new_sentence:
                message = (
                    f"This line has no label and lies between two turns of '{row.speaker}', who was given it."
                )
                context.warn(line.number, message, "If someone else says it, give it their label.")
            elif is_new_sentence and is_line_per_turn and following and not has_dialogue_words(line.text):
                message = (
                    f"Unlike most lines, this one has no label. It was read as speech of '{row.speaker}'."
                )
                context.warn(line.number, message, "If it is a note, put it in [square brackets].")
            members.append(line)
            note = None
    return [row if members[0].utterance else _join_lines(row, members) for row, members in turns]


def _join_lines(row: Utterance, members: Sequence[Line]) -> Utterance:
    timed = [line for line in members if not (math.isnan(line.start) and math.isnan(line.end))]
    return row._replace(
        text=" ".join(line.text for line in members), end=timed[-1].end if timed else math.nan
    )


def _parse_heading(
    line: Line, previous: Line, following: Line | None, is_shouted: bool, context: FileContext
) -> str:
    """Return the phase that an unlabelled line within the dialogue opens, or ''."""
    text, is_apart = line.text, line.follows_break(previous)
    if previous.is_empty_label and not (line.follows_blank or line.is_styled_heading):
        return ""
    if (name := parse_named_heading(text)) and (is_apart or not text[0].islower()):
        return name
    if is_styled_heading(line):
        return clean_heading(text)
    if (
        is_shouted
        or previous.is_empty_label
        or not is_apart
        or not is_capitals_heading(text)
        or is_field_line(text)
    ):
        return ""
    if following is None or not (
        following.speaker or following.follows_blank or not _is_prose(following.text)
    ):
        return ""  # The sentence goes on below it.
    if line.follows_blank and not is_shout(text):
        return clean_heading(text)
    is_heading = not is_shout(text) or previous.utterance is not None
    reading = "the heading of a phase" if is_heading else "speech"
    message = f"This line in capitals could be a heading or shouted speech, and was read as {reading}."
    context.warn(line.number, message, "Write a heading as `Phase: NAME`, and end speech with punctuation.")
    return clean_heading(text) if is_heading else ""


def _is_note(line: Line, speech: Line, note: Line | None, context: FileContext) -> bool:
    """Decide whether `line` starts a note or continues `note`, rather than continuing the line `speech`."""
    if is_field_line(line.text):
        is_awaited = speech.is_empty_label and not line.text.lower().startswith("note")
        return not is_awaited and (line.follows_break(speech) or not line.text[0].islower())
    if note is None or not speech.text or not is_sentence_end(speech.text):
        return False
    is_note = not line.follows_break(note)
    if not is_note or not line.text[0].islower():
        reading = "more of the note" if is_note else "speech"
        message = f"This line below a note has no label, and was read as {reading}."
        context.warn(line.number, message, "Put the whole note in [square brackets].")
    return is_note
