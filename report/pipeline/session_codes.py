"""The order in which sessions are analysed, the codes under which they are shared, and whose class is not."""

import hashlib
from collections.abc import Iterable

import pandas as pd

from ...stats.description import MIN_CELL_SIZE


def assign_session_codes(turns: pd.DataFrame, sessions: Iterable[str]) -> dict[str, str]:
    """Map each session to its code, in the order of the codes.

    The order is that of a hash of each interview's turn lengths. It is independent of the original
    ids, and cannot be computed without the transcripts. Folds follow this order, so renaming the
    files or saving them in another format changes no result.
    """
    digests = {
        str(session): _compute_digest(words.to_numpy(dtype="<i8").tobytes())
        for session, words in turns.groupby("session")["words"]
    }
    salt = _compute_digest("".join(sorted(digests.values())).encode())
    names = {*sessions, *digests}
    order = sorted(names, key=lambda name: (digests.get(name, "~"), _compute_digest((salt + name).encode())))
    # A prefix that no id has, so that a code is never mistaken for another child's id.
    prefix = "anon-"
    while any(name.casefold().startswith(prefix) for name in names):
        prefix = "x" + prefix
    return {name: f"{prefix}{index:0{len(str(len(order)))}d}" for index, name in enumerate(order, 1)}


def find_withheld_sessions(samples: pd.DataFrame) -> set[str]:
    """Find the excluded sessions whose class would follow from the counts by class.

    `samples` has each session's `task`, `level` and exclusion `stage`. The counts give a session's class
    only if all that left at its stage share it. Five or more such sessions are an aggregate, and a bias
    that readers need to see.
    """
    excluded = samples.dropna(subset=["level", "stage"])
    levels = excluded.groupby(["task", "stage"])["level"]
    is_disclosed = (levels.transform("nunique") == 1) & (levels.transform("size") < MIN_CELL_SIZE)
    return set(excluded.loc[is_disclosed, "session"])


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
