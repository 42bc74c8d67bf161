"""Decoding of audio and video files to mono samples."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError, InvalidDataError

from ..files import make_input_error
from ..problems import InputError, ProblemKind

SAMPLE_RATE = 16_000
MAX_HOURS = 4
_MIN_TIMESTAMP_GAP_SECONDS = 0.1  # a smaller discontinuity is jitter


def read_audio(path: Path) -> np.ndarray:
    """Mix every channel of every audio track of `path` into 16-bit samples at `SAMPLE_RATE`.

    The file is decoded twice, for the channels' polarities and then for the mix, so that memory use does not
    depend on the channel count.
    """
    gram_matrices: dict[tuple[int, int], np.ndarray] = {}
    sample_count = 0
    for track_index, offset, block in _iter_sample_blocks(path):
        key, values = (track_index, block.shape[1]), block.astype(float)
        gram_matrices[key] = gram_matrices.get(key, 0) + values.T @ values
        sample_count = max(sample_count, offset + len(block))
    if sample_count < SAMPLE_RATE:
        raise _make_unreadable_error(path, "it has less than one second of audio")
    weights = {key: _compute_channel_weights(matrix) for key, matrix in gram_matrices.items()}
    mix = np.zeros(sample_count, np.int32)
    for track_index, offset, block in _iter_sample_blocks(path):
        mix[offset : offset + len(block)] += block @ weights[track_index, block.shape[1]]
    # Dividing by the channel count would lose precision when most channels are silent.
    mix //= max(2, max(mix.max(), -1 - mix.min()) // 2**15 + 1)
    return mix.astype(np.int16)


def _compute_channel_weights(gram_matrix: np.ndarray) -> np.ndarray:
    """Choose each channel's sign so that none cancels the others. A mono track counts as two channels.

    A balanced microphone in a stereo socket gives two channels of opposite polarity.
    """
    weights = np.full(len(gram_matrix), 2 if len(gram_matrix) == 1 else 1, np.int32)
    for channel in range(1, len(weights)):
        weights[channel] = 1 if gram_matrix[channel, :channel] @ weights[:channel] >= 0 else -1
    return weights


def _iter_sample_blocks(path: Path) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yield (track index, sample offset, sample x channel block). Gaps in the timestamps are preserved."""
    with _open_container(path) as container:
        _check_duration(path, (container.duration or 0) / av.time_base)
        start_times = {
            track.index: float((track.start_time or 0) * (track.time_base or 0))
            for track in container.streams.audio
            if track.codec_context  # phones add a spatial copy of the audio, which has no decoder
        }
    if not start_times:
        raise _make_unreadable_error(path, "it has no audio track")
    for track_index, start_time in start_times.items():
        offset, expected_time = round((start_time - min(start_times.values())) * SAMPLE_RATE), np.inf
        with _open_container(path) as container:
            for frame in _resample_frames(_decode_frames(container, track_index)):
                gap = 0 if frame.time is None else frame.time - expected_time
                offset += round(gap * SAMPLE_RATE) if gap > _MIN_TIMESTAMP_GAP_SECONDS else 0
                expected_time = np.inf if frame.time is None else frame.time + frame.samples / SAMPLE_RATE
                _check_duration(path, (offset + frame.samples) / SAMPLE_RATE)
                yield track_index, offset, frame.to_ndarray().reshape(frame.samples, -1)
                offset += frame.samples


@contextmanager
def _open_container(path: Path) -> Iterator[InputContainer]:
    try:
        # A file object and an empty protocol list stop FFmpeg from opening anything that the file references.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            yield container
    except (FFmpegError, OSError) as error:
        raise _make_unreadable_error(path, error.strerror or "it is damaged") from error


def _decode_frames(container: InputContainer, track_index: int) -> Iterator[av.AudioFrame]:
    for packet in container.demux(container.streams[track_index]):
        with suppress(InvalidDataError):  # a corrupt packet, padding, or the tag of a concatenated file
            yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))


def _resample_frames(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Resample each run of frames of one format. The layout is kept, as FFmpeg's downmix drops channels."""
    for _, run in groupby(frames, lambda frame: (frame.layout.name, frame.sample_rate, frame.format.name)):
        resampler = av.AudioResampler(format="s16", rate=SAMPLE_RATE)
        for frame in chain(run, [None]):
            yield from resampler.resample(frame)


def _make_unreadable_error(path: Path, reason: str) -> InputError:
    remedy = "Check that it plays, and export it again as wav, mp3, m4a or mp4."
    return make_input_error(
        path, ProblemKind.UNREADABLE_FILE, f"The recording cannot be read: {reason}.", remedy
    )


def _check_duration(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        message = f"The recording is longer than the limit of {MAX_HOURS} hours."
        raise make_input_error(path, ProblemKind.LIMIT_EXCEEDED, message, "Trim it to the interview.")
