"""Use DataFrames in place of a study's transcripts and sessions sheet."""

import pandas as pd

from ...extract.atomic import write_text
from ..storage.cache import CACHE_DIRECTORY, create_cache_directory
from ..storage.outputs import lock_study
from ..study import Study
from .simulated_data import refresh_simulation


def attach_dataframes(
    study: Study, utterances: pd.DataFrame | None = None, sessions: pd.DataFrame | None = None
) -> Study:
    """Return a copy of `study` whose inputs are DataFrames.

    The frames are saved as CSV in the study's cache and read as files are, so the results and the error
    messages are the same. A message's line is the row's position plus 2.

    Parameters
    ----------
    study : Study
        The settings.
    utterances : DataFrame, optional
        Replaces `transcripts`. It has a row for each utterance, and the columns of a transcript table:
        `session`, `speaker`, `text`, and optionally `start`, `end`, `phase` and the `turn_columns`.
    sessions : DataFrame, optional
        Replaces `sessions`. It has a row for each session.

    Returns
    -------
    Study
        For `extract_study` and `analyze`. Session data are shared only if study.yml says so explicitly.

    Examples
    --------
    >>> import tempfile
    >>> talk = pd.DataFrame({"session": "s1", "speaker": ["Q", "A"], "text": ["Who?", "Me."]})
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     attach_dataframes(Study(directory=directory), talk).transcripts.name
    'utterances.csv'
    """
    frames = {
        name: frame
        for name, frame in (("utterances", utterances), ("sessions", sessions))
        if frame is not None
    }
    if not frames:
        return study
    for name, frame in frames.items():
        if not isinstance(frame, pd.DataFrame):
            raise ValueError(f"`{name}` must be a DataFrame or None; got {type(frame).__name__}.")
    paths = {name: study.results / CACHE_DIRECTORY / "dataframes" / f"{name}.csv" for name in frames}
    with lock_study(study.directory):
        if len(frames) == 1:
            refresh_simulation(study)
        create_cache_directory(study.results)
        for name, frame in frames.items():
            write_text(paths[name], _format_csv(frame))
    transcripts = paths.get("utterances", study.transcripts)
    sheet = transcripts if study.sessions == study.transcripts else study.sessions
    is_shared = study.share_session_data and "share_session_data" in study.model_fields_set
    return study.model_copy(
        update={
            "transcripts": transcripts,
            "sessions": paths.get("sessions", sheet),
            "share_session_data": is_shared,
        }
    )


def _format_csv(frame: pd.DataFrame) -> str:
    """Format a frame with its named index as columns, durations in seconds, and whole floats as integers."""
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    seconds = {name: frame[name].dt.total_seconds() for name in frame.select_dtypes("timedelta").columns}
    return frame.assign(**seconds).convert_dtypes().to_csv(index=False, lineterminator="\n")
