"""Find the speaker of each line of a typed transcript, given the file's label layout."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..annotations import strip_annotations
from ..speakers import normalize_speaker
from ..times import STAMP, STAMP_SEQUENCE, parse_stamps
from .accounting import Category
from .context import FileContext
from .lines import Line, is_name_like
from .pages import DOCUMENT_TERMS
from .speaker_prefixes import (
    WEAK_STYLES,
    LabelLayout,
    Prefix,
    Style,
    build_name_pattern,
    is_role_name,
    is_sentence_opener,
    match_any_name,
)

_OVERLAP_MARK = "//"  # noScribe writes an interruption as `//S01: words//`.
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.?!…\"”\])#])\s++|(?<!\s)(?:\s*+(?=//)|\s{2,}+|\t)")
_ENCLOSED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|“[^“”]*”|\"[^\"]*\"")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mr|Mrs|Ms|Dr|St)\.$")
_ACTION = re.compile(
    r"(?i)\w{3,}(?:ing|[^aeiou]s)\b|.*(?:pause|silence|laugh|noise|audible|igible|talk|break)"
)
_ACTION_VERB = re.compile(
    r"(?:nod|shake|shrug|point|laugh|giggle|smile|leave|enter|exit|return|show|look|crie|sigh|pause|gesture"
    r"|hand|pick|draw|write|stand|sit|demonstrate|indicate)s\b"
)
_FIX_LABEL = "If it starts a turn, type the label as the others are typed. If not, join it to the line above."


def strip_leading_fields(lines: Sequence[Line], context: FileContext) -> None:
    """Strip the fields that an export puts before every declared label, whatever their format.

    They are recognized by having the same shape on most labelled lines, as `start=1.5s` or `From` have.
    """
    layout = LabelLayout(frozenset(context.roles))
    name = re.compile(rf"(?<![^\W_]){build_name_pattern(layout.names)}(?![^\W_]|['’]\w)")
    names_by_shape: dict[str, list[str]] = {}
    labelled_count = 0
    for line in lines:
        if layout.match_known(line.text):
            labelled_count += 1
        elif match := name.search(line.text, 0, 100):
            shape = re.sub(r"\d+", r"\\d+", re.escape(" ".join(line.text[: match.start()].split())))
            names_by_shape.setdefault(re.sub("[AP]M", "[AP]M", shape), []).append(match[0].lower())
    shape, names = max(names_by_shape.items(), key=lambda item: len(item[1]), default=("", []))
    if len(set(names)) < 2 or len(names) < max(2 * labelled_count, len(lines) / 5):
        return
    pattern = re.compile(shape.replace("\\ ", r"\s+"))
    for line in lines:
        if match := pattern.match(line.text):
            line.start, line.end = parse_stamps(match[0], context.has_unpadded_milliseconds)
            line.consume(match.end(), Category.MARKUP if math.isnan(line.start) else Category.TIME)
            if math.isnan(line.start) and re.search(r"\d", match[0]):
                message = (
                    f"'{match[0]}' before the label was not read as a time, because its unit is unknown."
                )
                context.warn(
                    line.number, message, "If it is one, write it as seconds (83.5) or as 0:01:23.5."
                )


def split_inline_labels(lines: Sequence[Line], layout: LabelLayout, context: FileContext) -> list[Line]:
    """Split each line that holds the labels of several turns."""
    names = re.compile(rf"(?<![^\s/.?!])[\[(<]?{build_name_pattern(layout.names)}(?![^\W_])")
    result = []
    for line, following in zip(lines, _list_following_speakers(lines, layout), strict=True):
        offsets = [] if line.category else list(_find_inline_labels(line, following, names, layout, context))
        text = line.text
        result.append(line)
        if offsets:
            line.text = text[: offsets[0]].strip()
            result += [
                Line(line.number, text[a:b].strip(), starts_paragraph=True)
                for a, b in pairwise([*offsets, None])
            ]
    return result


def _find_inline_labels(
    line: Line, following: str, names: re.Pattern[str], layout: LabelLayout, context: FileContext
) -> Iterator[int]:
    """Yield the offset of each further label on `line`, and of the end of each marked overlap."""
    text = line.text
    own = next(iter(layout.match_known(text)), None)
    if not own or not layout.is_established(own):
        own = match_any_name(text, Style.COLON) or own
    cursor = own.match.end() if own else 1
    inline_styles = {Style.COLON} | {Style.STOP, Style.BRACKET}.intersection(layout.styles[:1])
    if len(inline_styles) == 1 and text.find(":", cursor) < 0:
        return
    masked = _ENCLOSED.sub(lambda match: match[0][0] + "\0" * (len(match[0]) - 2) + match[0][-1], text)
    boundaries = {match.end() for match in _SENTENCE_BOUNDARY.finditer(masked, cursor)}
    mentions = {match.start() for match in names.finditer(text, cursor) if masked[match.start()] != "\0"}
    for offset in sorted(boundaries | mentions):
        if offset <= cursor or offset >= len(text) or not text[cursor:offset].strip():
            continue
        known = next((p for p in layout.match_known(text, offset) if p.style in inline_styles), None)
        prefix = known or (match_any_name(text, Style.COLON, offset) if offset in boundaries else None)
        if not prefix or prefix.name.islower() and not (own and own.name.islower()):
            continue
        starts_sentence = offset in boundaries or text[offset - 1] in ".?!"
        if prefix.style is not Style.COLON:
            is_label = (
                starts_sentence
                and prefix.speech[:1].isupper()
                and not _ABBREVIATION.search(text[max(offset - 8, 0) : offset].rstrip())
            )
        elif not known:
            is_label = is_role_name(prefix.name) or re.fullmatch(r"[A-Z]+_?\d+", prefix.name) is not None
        else:
            is_missing_turn = own is not None and own.key != prefix.key and following in (own.key, "")
            is_label = starts_sentence or is_missing_turn or len(mentions) > 2
            if not starts_sentence:
                reading = "the start of a new turn" if is_label else "speech"
                message = f"'{prefix.name}:' stands in the middle of a sentence, and was read as {reading}."
                context.warn(
                    line.number, message, "If it is a label, start a new line. If not, remove the colon."
                )
        if is_label:
            yield offset
            cursor = prefix.match.end()
            if text.startswith(_OVERLAP_MARK, offset) and (end := text.find(_OVERLAP_MARK, cursor)) > 0:
                yield end
                cursor = end + len(_OVERLAP_MARK)


def assign_speakers(lines: Sequence[Line], layout: LabelLayout, context: FileContext) -> None:
    """Set the speaker of each line that opens with a label, and move the label out of its text."""
    lines = [line for line in lines if not line.category]
    styles = dict.fromkeys(
        [Style.COLON, *layout.styles, Style.STAMP, Style.BRACKET, Style.DASH, Style.TAB, Style.SPACE]
    )
    unknown = {
        id(line): [prefix for style in styles if (prefix := match_any_name(line.text, style))]
        for line in lines
        if not (layout.get_label_size(line.text) or line.utterance)
    }
    counts = Counter((prefix.key, prefix.style) for prefixes in unknown.values() for prefix in prefixes)
    labels = [line for line in lines if id(line) not in unknown]
    is_spaced = sum(line.follows_blank for line in labels) > len(labels) / 2
    previous, speaker, interrupted = None, "", ""
    for line, following in zip(lines, _list_following_speakers(lines, layout), strict=True):
        is_awaited = previous is not None and previous.is_empty_label
        known = next(iter(layout.match_known(line.text)), None)
        if not is_awaited and line.follows_break(previous) and speaker and _is_stage_direction(line, known):
            line.category = Category.ANNOTATION
            message = "This line has no label and describes an action, so it was read as a note."
            context.warn(line.number, message, "Put a note in [square brackets], and give speech a label.")
            continue
        prefix = None
        if (
            known
            and known.style in WEAK_STYLES
            and (longer := match_any_name(line.text, Style.COLON))
            and is_role_name(longer.name)
        ):
            prefix = longer  # `Child 2:` is not `Child`.
        elif known and layout.is_established(known):
            if known.style is Style.ALONE:  # The speech under a label may be just a name.
                is_label = not is_awaited or line.follows_blank or not (is_spaced or known.key == speaker)
            else:
                is_label = known.style not in WEAK_STYLES or _is_bare_label(
                    known, line, previous, speaker, following
                )
            prefix = known if is_label else None
        elif not line.utterance:
            candidates = unknown[id(line)]
            prefix = next(
                (
                    p
                    for p in candidates
                    if _is_unknown_label(p, line, previous, layout, counts[p.key, p.style])
                ),
                None,
            )
            if known and not prefix and not is_awaited:
                prefix = (
                    known if _is_irregular_label(known, line, previous, speaker, following, context) else None
                )
        if prefix:
            interrupted = speaker if line.text.startswith(_OVERLAP_MARK) else ""
            _consume_prefix(line, prefix, context)
        elif interrupted and line.text.startswith(_OVERLAP_MARK):
            line.consume(len(_OVERLAP_MARK), Category.MARKUP)
            line.speaker, line.category = (interrupted, None) if line.text else ("", Category.MARKUP)
        speaker = line.speaker or speaker
        if line.speaker or not STAMP_SEQUENCE.fullmatch(line.text):
            previous = line


def _is_stage_direction(line: Line, known: Prefix | None) -> bool:
    """Return whether `line` is a speaker's name and an action, as in `Child nods.`"""
    if known and known.style is Style.SPACE and known.key not in ("a", "i"):
        return _ACTION_VERB.match(known.speech) is not None
    subject = re.match(r"(?:The c|C)hild |(?:The i|I)nterviewer |(?:The w|W)itness ", line.text)
    return subject is not None and _ACTION_VERB.match(line.text, subject.end()) is not None


def _list_following_speakers(lines: Sequence[Line], layout: LabelLayout) -> list[str]:
    """List for each line the normalized name in the next known label below it, or ''."""
    speakers, following = [], ""
    for line in reversed(lines):
        speakers.append(following)
        prefix = next(iter(layout.match_known(line.text)), None)
        if prefix and (layout.is_established(prefix) or prefix.speech[:1].isupper()):
            following = prefix.key
    return speakers[::-1]


def _is_bare_label(prefix: Prefix, line: Line, previous: Line | None, speaker: str, following: str) -> bool:
    """Tell `A The lamp` from a wrapped line such as `A dog came in`, in a file whose labels have no colon."""
    is_same_speaker = prefix.key == normalize_speaker(speaker)
    if line.follows_break(previous):
        return not (is_same_speaker and prefix.speech[:1].islower() and prefix.key in ("a", "i"))
    if prefix.speech[:1].islower() or line.text.isupper():
        return not is_same_speaker and (following != prefix.key or prefix.key not in ("a", "i"))
    return True


def _is_irregular_label(
    prefix: Prefix, line: Line, previous: Line | None, speaker: str, following: str, context: FileContext
) -> bool:
    """Decide whether a known name in a style that the file does not use is a mistyped label or speech."""
    current, speech = normalize_speaker(speaker), prefix.speech
    if not speaker:  # Above the first turn, it may be a title.
        return "?" in speech and speech[0].isupper()
    if prefix.name.islower() != speaker.islower() or re.match(rf"{re.escape(prefix.name)}\b", speech):
        return False  # A word of a wrapped line, or a stammer: `I - I cried`.
    if prefix.style in WEAK_STYLES and DOCUMENT_TERMS.search(speech):
        return False  # `I certify that ...`
    is_fresh, is_word = line.follows_break(previous), prefix.key in ("a", "i")
    is_after_question = previous is not None and previous.text.endswith("?")
    fills_turn = prefix.key != current and (following == current or (not following and is_after_question))
    starts_sentence = speech[:1].isupper() and not (is_word and line.text.isupper())
    is_code = not is_word and (
        is_role_name(prefix.name) or (prefix.name.isupper() and not line.text.isupper())
    )
    if prefix.style in WEAK_STYLES:
        is_label = (fills_turn and (is_fresh or not is_word)) or (is_code and is_fresh and starts_sentence)
        is_label &= prefix.style is not Style.SYMBOL or is_code or starts_sentence
    else:
        is_label = fills_turn or (is_fresh and starts_sentence and (is_code or following != prefix.key))
    is_doubtful = is_fresh and not is_word and prefix.key != current and prefix.style is not Style.SYMBOL
    if (is_label and prefix.style in WEAK_STYLES) or (not is_label and is_doubtful):
        reading = "a label" if is_label else f"a word of the turn of '{speaker}'"
        message = f"'{prefix.name}' opens this line without the usual punctuation, and was read as {reading}."
        context.warn(line.number, message, _FIX_LABEL)
    return is_label


def _is_unknown_label(
    prefix: Prefix, line: Line, previous: Line | None, layout: LabelLayout, count: int
) -> bool:
    """Decide whether an undeclared name, which opens `count` lines in this style, labels a turn."""
    name, style, is_role = prefix.name, prefix.style, is_role_name(prefix.name)
    is_fresh, is_capitalized = line.follows_break(previous), not name[0].islower()
    is_awaited = previous is not None and previous.is_empty_label and not line.follows_blank
    starts_sentence = not prefix.speech[:1].islower()
    if style is Style.COLON:
        if is_awaited and layout.styles[:1] != (Style.COLON,):
            return is_role and len(name) > 1
        return is_fresh or is_role or count > 1 or is_capitalized
    if is_sentence_opener(name) or prefix.key in layout.names or (is_awaited and style is not Style.STAMP):
        return False
    if style not in layout.styles:
        is_code = name.isupper() and count > 1 and style is not Style.SPACE and not line.text.isupper()
        is_speaker = is_code or (is_role and is_capitalized and len(name) > 1)
        is_subject = style is Style.SPACE and (prefix.speech[:1].islower() or line.text.isupper())
        has_speech = style is Style.STAMP or bool(strip_annotations(prefix.speech))
        return is_speaker and is_fresh and has_speech and starts_sentence and not is_subject
    if style is Style.BRACKET:  # An annotation looks the same.
        return is_role or (
            is_capitalized and not _ACTION.match(name) and (bool(prefix.speech) or count > 1 or is_fresh)
        )
    if style is Style.ALONE:
        return is_role or (
            is_fresh
            and not line.is_styled_heading
            and is_name_like(name)
            and (count > 1 or not name.isupper())
        )
    if style in (Style.SYMBOL, Style.SPACE, Style.STOP):
        is_shouted = line.text.isupper() and not is_role
        return is_fresh and starts_sentence and prefix.key not in ("a", "i") and not is_shouted
    return count > 1 or is_role or is_capitalized


def _consume_prefix(line: Line, prefix: Prefix, context: FileContext) -> None:
    match = prefix.match
    head = line.text[max(match.end("number"), 0) : match.start("name")]
    tail = line.text[match.end("name") : match.end()]
    line.speaker = prefix.name
    line.consume(match.end(), Category.LABEL)
    if stamps := [stamp[0] for text in (head, tail) for stamp in STAMP.finditer(text)]:
        label = line.parts.pop()[1]
        for stamp in stamps:
            label = label.replace(stamp, "", 1)
        line.parts += [(Category.TIME, " ".join(stamps)), (Category.LABEL, label)]
        line.start, line.end = parse_stamps(" | ".join(stamps), context.has_unpadded_milliseconds)
