import numpy as np
import pytest
from scipy.io import wavfile
from turnlens.extract.problems import InputError

av = pytest.importorskip("av")

from turnlens.extract.align import audio  # noqa: E402


def write_media(path, codec, video=False, rate=None):
    """Write three seconds of stereo, with a tone in the right channel from 1 s to 2 s."""
    rate = rate or (48_000 if codec == "mp3" else 44_100)  # av 19.2 cannot write an mp3 at 44.1 kHz
    times = np.arange(3 * rate) / rate
    tone = np.sin(2 * np.pi * 440 * times) * ((times >= 1) & (times < 2)) / 2
    with av.open(str(path), "w") as container:
        video_stream = container.add_stream("mpeg4", rate=1, width=16, height=16) if video else None
        audio_stream = container.add_stream(codec, rate=rate, layout="stereo") if codec else None
        if video_stream:
            container.mux(video_stream.encode(av.VideoFrame(16, 16, "yuv420p")) + video_stream.encode(None))
        if audio_stream:
            frame = av.AudioFrame.from_ndarray(np.float32([0 * tone, tone]), format="fltp", layout="stereo")
            frame.sample_rate, frame.pts = rate, 0
            container.mux(audio_stream.encode(frame) + audio_stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s24le"), ("a.mp3", "mp3"), ("a.m4a", "aac"), ("é 1.mp4", "aac")]
)
def test_every_container_preserves_timing(tmp_path, name, codec):
    samples = audio.read_audio(write_media(tmp_path / name, codec, video=name.endswith("mp4")))
    loud_times = np.flatnonzero(np.abs(samples) > 4000) / audio.SAMPLE_RATE
    assert (loud_times[0], loud_times[-1]) == pytest.approx((1, 2), abs=0.01)


def find_tone_edges(path):
    """Find the start and end of each tone, in seconds."""
    loud_times = np.flatnonzero(np.abs(audio.read_audio(path)) > 4000) / audio.SAMPLE_RATE
    return np.array(
        [(run[0], run[-1]) for run in np.split(loud_times, np.flatnonzero(np.diff(loud_times) > 0.2) + 1)]
    )


def test_mp3_with_padding_or_a_corrupt_packet_is_read(tmp_path):
    original = write_media(tmp_path / "a.mp3", "mp3").read_bytes()
    glitch_offset = len(original) * 5 // 6
    for content in (
        original + bytes(5000),
        original[:glitch_offset] + bytes(range(250)) * 4 + original[glitch_offset + 1000 :],
    ):
        (tmp_path / "b.mp3").write_bytes(content)
        np.testing.assert_allclose(find_tone_edges(tmp_path / "b.mp3"), [(1, 2)], atol=0.01)


def test_joined_mp3s_may_differ_in_rate(tmp_path):
    parts = [
        write_media(tmp_path / f"{rate}.mp3", "mp3", rate=rate).read_bytes() for rate in (48_000, 32_000)
    ]
    (tmp_path / "both.mp3").write_bytes(b"".join(parts))
    np.testing.assert_allclose(find_tone_edges(tmp_path / "both.mp3"), [(1, 2), (4, 5)], atol=0.15)


def test_timestamp_gap_is_filled_with_silence(tmp_path):
    with (
        av.open(write_media(tmp_path / "a.mkv", "aac")) as original,
        av.open(tmp_path / "b.mkv", "w") as with_gap,
    ):
        track = with_gap.add_stream_from_template(original.streams.audio[0])
        for packet in original.demux():
            if packet.size and not 0.3 < packet.pts * packet.time_base < 0.8:
                packet.stream = track
                with_gap.mux(packet)
    np.testing.assert_allclose(
        find_tone_edges(tmp_path / "b.mkv"), find_tone_edges(tmp_path / "a.mkv"), atol=0.01
    )


@pytest.mark.parametrize("gains", [[1], [1, 1], [1, -1]])
def test_downmix_recovers_the_signal_for_any_polarity(tmp_path, gains):
    signal = np.random.default_rng(0).integers(-32_767, 32_768, 2 * audio.SAMPLE_RATE)
    wavfile.write(tmp_path / "a.wav", audio.SAMPLE_RATE, np.outer(signal, gains).astype(np.int16))
    np.testing.assert_array_equal(audio.read_audio(tmp_path / "a.wav"), signal)


@pytest.mark.parametrize("channel_count", [3, 4, 6, 8, 10])
def test_no_channel_is_dropped(tmp_path, channel_count):
    # Channel n is active during second n only.
    signal = np.random.default_rng(0).integers(-9000, 9000, audio.SAMPLE_RATE, np.int16)
    channels = np.kron(np.eye(channel_count, dtype=np.int16), signal[:, None])
    wavfile.write(tmp_path / "a.wav", audio.SAMPLE_RATE, channels)
    np.testing.assert_array_equal(audio.read_audio(tmp_path / "a.wav"), np.tile(signal // 2, channel_count))


def test_many_loud_channels_neither_cancel_nor_overflow(tmp_path):
    signal = np.random.default_rng(0).integers(-32_767, 32_768, 2 * audio.SAMPLE_RATE)
    wavfile.write(tmp_path / "a.wav", audio.SAMPLE_RATE, np.outer(signal, [1, -1] * 3).astype(np.int16))
    np.testing.assert_array_equal(audio.read_audio(tmp_path / "a.wav"), signal)


def test_every_track_is_mixed_at_its_own_start_time(tmp_path):
    with (
        av.open(write_media(tmp_path / "a.mkv", "flac")) as source,
        av.open(tmp_path / "b.mkv", "w") as target,
    ):
        tracks = [target.add_stream_from_template(source.streams.audio[0]) for _ in range(2)]
        for track, delay in zip(tracks, (0, 2), strict=True):
            source.seek(0)
            for packet in source.demux():
                if packet.size:
                    packet.pts = packet.dts = packet.pts + round(delay / packet.time_base)
                    packet.stream = track
                    target.mux(packet)
    np.testing.assert_allclose(find_tone_edges(tmp_path / "b.mkv"), [(1, 2), (3, 4)], atol=0.01)


def test_unusable_recordings_are_named(tmp_path, monkeypatch):
    (tmp_path / "text.wav").write_text("not sound")
    (tmp_path / "empty.mp3").touch()
    wavfile.write(tmp_path / "brief.wav", 8000, np.zeros(100, np.int16))
    write_media(tmp_path / "mute.mp4", None, video=True)
    for path in [*tmp_path.iterdir(), tmp_path / "absent.wav"]:
        with pytest.raises(InputError, match=f"{path.name}: The recording cannot be read"):
            audio.read_audio(path)
    monkeypatch.setattr(audio, "MAX_HOURS", 2 / 3600)
    with pytest.raises(InputError, match="longer than the limit"):
        audio.read_audio(write_media(tmp_path / "long.wav", "pcm_s16le"))
