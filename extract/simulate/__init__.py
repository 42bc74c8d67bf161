"""Simulated broken-toy interviews, with known couplings between the interviewer and the child."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from tqdm import tqdm

from ...runtime.options import check_boolean, check_integer, check_number
from ..atomic import write_atomically
from ..norms import build_vocabulary, load_default_norms
from ..problems import InputError, Problem, ProblemKind
from ..signals import compute_signals
from ..speakers import assign_roles
from ..turns import build_turns
from .design import MODERATE_CORRELATION, PLANTED, make_session_table
from .interview import SPEAKERS, Interview, simulate_interview
from .textgrids import write_textgrid

__all__ = [
    "MODERATE_CORRELATION",
    "PLANTED",
    "SPEAKERS",
    "simulate",
    "simulated_signals",
    "simulated_utterances",
]

MAX_SESSION_COUNT = 100_000
_SIMULATED_SESSION_TABLE_PATTERN = re.compile(
    rb"session,transgression,disclosure\s+(sim\d+,(yes|no),(yes|no)\s+)*"
)


def simulate(directory: Path | str, seed: int = 1, effect: float = 1.0, sessions: int = 200) -> None:
    """Write `transcripts/` and `sessions.csv` into `directory`. An effect of 0 plants no coupling.

    An earlier simulation is replaced. Any other transcripts or sessions table raise InputError.
    """
    directory = Path(directory)
    session_table, interviews = _simulate_interviews(seed, effect, sessions)
    _check_output_directory(directory)
    directory.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=directory, prefix=".") as temporary_directory,
        write_atomically(directory / "sessions.csv") as session_table_path,
    ):
        staged_transcripts, transcripts = Path(temporary_directory, "new"), directory / "transcripts"
        staged_transcripts.mkdir()
        progress = tqdm(
            session_table["session"], desc="Simulating", unit="session", delay=2, mininterval=1, leave=False
        )
        for session, interview in zip(progress, interviews, strict=True):
            write_textgrid(interview, staged_transcripts / f"{session}.TextGrid")
        session_table.to_csv(session_table_path, index=False, lineterminator="\n")
        # Deleting the old table first means that an interruption cannot pair it with the new transcripts.
        (directory / "sessions.csv").unlink(missing_ok=True)
        if transcripts.exists():
            transcripts.rename(Path(temporary_directory, "old"))
        staged_transcripts.rename(transcripts)


def simulated_utterances(
    seed: int = 1, effect: float = 1.0, sessions: int = 200
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate interviews in memory, and return their utterances and their sessions table.

    Backchannels spoken over the child, which take no turn, are left out.

    Parameters
    ----------
    seed : int
        The seed of the interviews.
    effect : float
        The strength of the couplings in `PLANTED`: 0 for none, 1 for a partial correlation of .3.
    sessions : int
        The number of interviews.

    Returns
    -------
    utterances, sessions : DataFrame
        A row for each utterance, and a row for each session with its conditions.

    Examples
    --------
    >>> utterances, sessions = simulated_utterances(sessions=3)
    >>> utterances["speaker"].unique().tolist(), sessions["session"].tolist()
    (['Interviewer', 'Child'], ['sim001', 'sim002', 'sim003'])
    """
    session_table, interviews = _simulate_interviews(seed, effect, sessions)
    interview_list = list(interviews)
    table = pd.DataFrame(
        dict(zip(Interview._fields, map(np.concatenate, zip(*interview_list, strict=True)), strict=True))
    )
    session = np.repeat(
        session_table["session"].to_numpy(), [len(interview.text) for interview in interview_list]
    )
    speaker = np.resize([*SPEAKERS["adult"], *SPEAKERS["child"]], len(table))
    text = table["text"].mask(table["text"].str.startswith("["), "")
    return table.assign(session=session, speaker=speaker, text=text, file=session, line=0), session_table


def simulated_signals(
    seed: int = 1, effect: float = 1.0, sessions: int = 200, predict: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate interviews in memory, and return their signals under the default norms.

    Parameters
    ----------
    seed : int
        The seed of the interviews.
    effect : float
        The strength of the couplings in `PLANTED`: 0 for none, 1 for a partial correlation of .3.
    sessions : int
        The number of interviews.
    predict : bool
        Whether to predict ratings for the words that the norms lack.

    Returns
    -------
    signals, sessions : DataFrame
        A row for each turn and signal, and a row for each session with its conditions.

    Examples
    --------
    >>> signals, sessions = simulated_signals(sessions=3, predict=False)
    >>> signals["signal"].nunique(), len(sessions)
    (8, 3)
    """
    check_boolean("predict", predict)
    utterances, session_table = simulated_utterances(seed, effect, sessions)
    turns = build_turns(assign_roles(utterances, SPEAKERS)[0])
    return compute_signals(turns, load_default_norms(build_vocabulary(turns["text"]), predict)), session_table


def _simulate_interviews(seed: int, effect: float, sessions: int) -> tuple[pd.DataFrame, Iterator[Interview]]:
    try:
        check_integer("seed", seed, minimum=0)
        check_number("effect", effect, minimum=0)
        check_integer("sessions", sessions, 1, MAX_SESSION_COUNT)
    except ValueError as error:
        message = f"Cannot simulate: {error}"
        raise InputError(Problem(ProblemKind.INVALID_SETTING, message, "Give another value.")) from error
    rng = np.random.default_rng(seed)
    session_table = make_session_table(sessions, rng)
    conditions = zip(
        session_table["transgression"], session_table["disclosure"], rng.spawn(sessions), strict=True
    )
    return session_table, (
        simulate_interview(transgression, disclosure, effect, session_rng)
        for transgression, disclosure, session_rng in conditions
    )


def _check_output_directory(directory: Path) -> None:
    transcripts, session_table = directory / "transcripts", directory / "sessions.csv"
    simulated_paths = set(transcripts.glob("sim[0-9][0-9][0-9]*.TextGrid"))
    user_paths = (
        sorted(set(transcripts.glob("[!.]*")) - simulated_paths)
        if not transcripts.is_file()
        else [transcripts]
    )
    if session_table.exists() and not _SIMULATED_SESSION_TABLE_PATTERN.fullmatch(session_table.read_bytes()):
        user_paths.append(session_table)
    if user_paths:
        message = "This is not simulated data, and simulating here would replace it."
        raise InputError(
            Problem(
                ProblemKind.OUTPUT_CONFLICT, message, "Simulate into a new directory.", str(user_paths[0])
            )
        )
