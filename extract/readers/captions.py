"""Read WebVTT and SRT captions, as Zoom, Teams and speech recognizers write them."""

import html
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ..annotations import strip_annotations
from ..problems import ProblemKind
from ..speakers import UNNAMED_SPEAKER
from ..times import CLOCK_PATTERN, has_unpadded_milliseconds, parse_time
from .accounting import Category
from .context import FileContext
from .line_labels import split_inline_labels
from .lines import Line
from .pages import DOCUMENT_TERMS
from .speaker_prefixes import LabelLayout, infer_label_layout
from .utterance import Utterance, forward_fill

_TIMING = re.compile(rf"({CLOCK_PATTERN})\s*--?>\s*({CLOCK_PATTERN})(?!\S)")
_ANY_TIMING = re.compile(r"[\w:.,]{0,20}:[\w.,]{1,20}\s*--?>|\S{0,30}\s*-->\s*\S{0,20}:")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s+([^<>]+)>")
_NAMED_CUE_ID = re.compile(r'\d+ "([^"<>]+)"(?: \(\d+\))?')  # Webex names the speaker in the cue's id.
_TAG = re.compile(r"</?(?:[biuc]|v|font|lang|ruby|rt|span)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}")
_COMMENT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)\b(?!:)")


@dataclass
class _Cue:
    line: int
    start: float
    end: float
    texts: list[str] = field(default_factory=list)
    speaker: str = ""


def read_captions(context: FileContext) -> list[Utterance]:
    """Read a .vtt or .srt file."""
    return parse_captions(context.read_text(), context)


def parse_captions(text: str, context: FileContext) -> list[Utterance]:
    """Parse an utterance for each speaker in each cue."""
    cues = _drop_repeats([cue for cue in _parse_cues(text, context) if cue.texts], context)
    has_voices = _VOICE.search(text) is not None
    layout = infer_label_layout(
        [] if has_voices else [_TAG.sub("", cue.texts[0]) for cue in cues], context.roles
    )
    rows = []
    for cue in cues:
        parts = _split_by_voice(cue, layout, context) if has_voices else _split_by_label(cue, layout, context)
        for index, (speaker, speech) in enumerate(parts, 1):
            # Where two speakers share a cue, the time of the change is unknown.
            start = cue.start if index == 1 else math.nan
            end = cue.end if index == len(parts) else math.nan
            if speaker or strip_annotations(speech):
                rows.append(Utterance(html.unescape(speaker), speech, cue.line, start, end))
            else:
                context.record(cue.line, Category.ANNOTATION, speech)
    if rows and not rows[-1].speaker and DOCUMENT_TERMS.search(rows[-1].text):
        context.record(rows[-1].line, Category.FOOTER, rows.pop().text)
    speakers = forward_fill([row.speaker for row in rows])
    return [row._replace(speaker=name or UNNAMED_SPEAKER) for row, name in zip(rows, speakers, strict=True)]


def _parse_cues(text: str, context: FileContext) -> list[_Cue]:
    """Parse a cue at each line of times, wherever the empty lines are."""
    is_unpadded = has_unpadded_milliseconds(text)
    lines = ["", *map(str.strip, text.split("\n")), ""]
    cues: list[_Cue] = []
    in_comment = False
    for number, line in enumerate(lines[1:-1], 1):
        follows_blank = not lines[number - 1]
        in_comment = bool(line) and (in_comment or (follows_blank and _COMMENT_BLOCK.match(line) is not None))
        is_detached = follows_blank and bool(cues and cues[-1].texts)
        if not line:
            continue
        if _ANY_TIMING.match(line):
            in_comment = False
            context.record(number, Category.TIME, line)
            timing = _TIMING.match(line)
            start, end = (
                (parse_time(clock, is_unpadded) or 0.0 for clock in timing.groups())
                if timing
                else [math.nan] * 2
            )
            named_id = _NAMED_CUE_ID.fullmatch(lines[number - 1])
            cues.append(_Cue(number, start, end, speaker=named_id[1] if named_id else ""))
            if not timing:
                remedy = "Write the times as in 00:01:23.500 --> 00:01:25.000."
                context.warn(
                    number,
                    "These times cannot be read, so the caption is untimed.",
                    remedy,
                    ProblemKind.INVALID_TIME,
                )
        elif _ANY_TIMING.match(lines[number + 1]) and (is_detached or _is_cue_id(line, follows_blank, cues)):
            context.record(number, Category.MARKUP, line)
        elif in_comment or not cues:
            is_signature = line.startswith("WEBVTT")
            context.record(number, Category.MARKUP if is_signature or in_comment else Category.HEADER, line)
        elif is_detached and line.isdigit():
            context.record(number, Category.MARKUP, line)
        elif is_detached:  # Text with no times of its own.
            cues.append(_Cue(number, math.nan, math.nan, [line]))
        else:
            cues[-1].texts.append(line)
    return cues


def _is_cue_id(line: str, follows_blank: bool, cues: Sequence[_Cue]) -> bool:
    """Return whether the `line` above a line of times is an id, where the empty lines do not tell."""
    if not cues:
        return True
    return re.fullmatch(r"[\w/-]*\d", line) is not None and (follows_blank or bool(cues[-1].texts))


def _drop_repeats(cues: list[_Cue], context: FileContext) -> list[_Cue]:
    """Keep once the text that captions repeat to highlight each word, to grow, or to scroll."""

    def get_text(cue: _Cue) -> str:
        return " ".join(_TAG.sub("", " ".join(cue.texts)).split())

    def is_redrawn(first: _Cue, second: _Cue) -> bool:
        return abs(second.start - first.end) < 0.05 and get_text(second).startswith(get_text(first))

    def is_scrolled(first: _Cue, second: _Cue) -> bool:
        return len(second.texts) > 1 and _TAG.sub("", second.texts[0]) == _TAG.sub("", first.texts[-1])

    redraws, scrolls = (
        sum(test(*pair) for pair in pairwise(cues)) > max(1, len(cues) / 4)
        for test in (is_redrawn, is_scrolled)
    )
    kept: list[_Cue] = cues[:1]
    for previous, cue in pairwise(cues):
        if redraws and is_redrawn(previous, cue):
            repeated = kept[-1].texts
            kept[-1] = replace(kept[-1], end=cue.end, texts=cue.texts[len(previous.texts) - len(repeated) :])
        else:
            repeated = cue.texts[: int(scrolls and is_scrolled(previous, cue))]
            kept.append(replace(cue, texts=cue.texts[len(repeated) :]))
        context.record(cue.line, Category.REPEAT, " ".join(repeated))
    return kept


def _split_by_voice(cue: _Cue, layout: LabelLayout, context: FileContext) -> list[tuple[str, str]]:
    unvoiced, *parts = _VOICE.split("\n".join(cue.texts))
    voiced = [
        (name.strip(), _TAG.sub("", speech)) for name, speech in zip(parts[::2], parts[1::2], strict=True)
    ]
    context.record(cue.line, Category.LABEL, "".join(parts[::2]))
    if not strip_annotations(unvoiced):
        context.record(cue.line, Category.ANNOTATION, _TAG.sub("", unvoiced))
        return voiced
    return [
        *_split_by_label(_Cue(cue.line, cue.start, cue.end, unvoiced.strip().split("\n")), layout, context),
        *voiced,
    ]


def _split_by_label(cue: _Cue, layout: LabelLayout, context: FileContext) -> list[tuple[str, str]]:
    parts: list[tuple[str, str]] = []
    for text in _iterate_texts(cue, layout, context):
        name, speech = layout.split_label(text)
        # Further down a cue, a colon is more often part of a sentence.
        if name and (not parts or name[0].isupper() or context.is_declared(name)):
            context.record(cue.line, Category.LABEL, text[: len(text) - len(speech)])
            parts.append((name, speech))
        elif parts:
            parts[-1] = parts[-1][0], f"{parts[-1][1]} {text}"
        else:
            parts.append((cue.speaker, text))
    return parts


def _iterate_texts(cue: _Cue, layout: LabelLayout, context: FileContext) -> Iterator[str]:
    lines = [Line(cue.line, _TAG.sub("", text).strip()) for text in cue.texts]
    return (line.text for line in split_inline_labels(lines, layout, context))
