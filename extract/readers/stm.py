"""Read NIST's STM: a line for each utterance, with its recording, channel, speaker, start, end and words."""

import re

from ..annotations import compile_rules
from ..problems import ProblemKind
from .accounting import Category
from .context import FileContext
from .utterance import Utterance

_RULES = compile_rules(
    (r"\{\s*([^{}/]*)/[^{}]*\}", r"\1"),  # Alternative spellings, of which the first is kept.
    (r"\(%\w+\)|(?<!\S)@(?!\S)", " "),  # A hesitation, and the empty alternative.
    (r"[()]", ""),  # A word that a scorer may ignore was still spoken.
)
_UNSCORED = re.compile(r"inter_?segment_gap|excluded_region|ignore_time_segment_in_scoring", re.IGNORECASE)


def read_stm(context: FileContext) -> list[Utterance]:
    """Read an .stm file. Several recordings in it are a session each."""
    context.notation = _RULES
    rows = []
    for number, line in enumerate(context.read_text().split("\n"), 1):
        if not line.strip() or line.startswith(";;") or _UNSCORED.search(line):
            context.record(number, Category.MARKUP, line)
            continue
        try:
            recording, _, speaker, start, end, *words = line.split()
            words = words[1:] if words and re.fullmatch(r"<\S*,\S*>", words[0]) else words  # Its categories.
            rows.append(
                Utterance(speaker, " ".join(words), number, float(start), float(end), session=recording)
            )
        except ValueError:
            remedy = "Give the recording, channel, speaker, start, end and words, with spaces between."
            raise context.make_error(
                ProblemKind.UNREADABLE_FILE, "This is not a line of STM.", remedy, number
            ) from None
        context.record(number, Category.LABEL, speaker)
        context.record(number, Category.TIME, start + end)
    return rows if len({row.session for row in rows}) > 1 else [row._replace(session="") for row in rows]
