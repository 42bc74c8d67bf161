"""Synthetic voices from three engines. Used by alignment_interviews.py."""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path
from scipy.signal import resample_poly
from turnlens.extract.align.audio import SAMPLE_RATE

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported
import onnxruntime  # noqa: E402
from piper import PiperVoice  # noqa: E402
from piper.phonemize_espeak import EspeakPhonemizer  # noqa: E402

memory = joblib.Memory(user_cache_path("turnlens") / "benchmarks", verbose=0)

_KOKORO_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
# eSpeak spells out or mispronounces these backchannels.
_PHONEME_CORRECTIONS = {
    "ˌɛmˌɛmˈeɪtʃˌɛmˈɛm": "mhˈəm",
    "ˌɛmˌeɪtʃˈɛm": "mhˈəm",
    "ˌeɪtʃˈɛm": "hˈəm",
    "ˌɛmˌɛmˈɛm": "ˈəm",
    "ˌɛmˈɛm": "ˈəm",
    "ˈuːhʌ": "ʌhˈʌ",
    "jˈuːhoʊ": "ˈʌʔoʊ",
    "dˌʌbəljˌuːˈeɪtʃ": "wə",
}


@memory.cache
def synthesize_speech(text: str, voice: str) -> np.ndarray:
    """Synthesize `text` with unit mean power. `voice` has the form engine:name."""
    engine, name = voice.split(":")
    # A period after a space, as in CHAT, would be pronounced "dot".
    text = re.sub(r"\s+(?=[.,?!])", "", text)
    text = re.sub(r"(^|[.?!] )\w", lambda match: match[0].upper(), text)
    samples, rate = {"piper": _synthesize_piper, "kokoro": _synthesize_kokoro, "flite": _synthesize_flite}[
        engine
    ](text, name)
    clip = resample_poly(samples.astype(float), SAMPLE_RATE, rate)
    return clip / np.sqrt(np.mean(clip**2))


def _synthesize_piper(text: str, name: str) -> tuple[np.ndarray, int]:
    voice = _load_piper_voice(name)
    clips = [
        voice.phoneme_ids_to_audio(voice.phonemes_to_ids(list(sentence_phonemes)))
        for sentence_phonemes in _convert_to_phonemes(text)
    ]
    return np.concatenate(clips), voice.config.sample_rate


def _synthesize_kokoro(text: str, name: str) -> tuple[np.ndarray, int]:
    session, vocabulary = _load_kokoro_model()
    ids = [vocabulary[symbol] for symbol in " ".join(_convert_to_phonemes(text)) if symbol in vocabulary]
    styles = np.fromfile(Path(os.environ["KOKORO_VOICES"]) / f"{name}.bin", np.float32).reshape(-1, 1, 256)
    inputs = {"input_ids": [[0, *ids, 0]], "style": styles[len(ids)], "speed": np.ones(1, np.float32)}
    return session.run(None, inputs)[0].ravel(), 24_000


def _synthesize_flite(text: str, name: str) -> tuple[np.ndarray, int]:
    text = re.sub(r"(?i)\b(mhm|mm-?hmm|uhhuh)\b", "uh huh", text)  # Flite spells these out.
    wav = subprocess.check_output(["flite", "-voice", name, "-t", f"{text} ", "-o", "/dev/stdout"])
    return np.frombuffer(wav[44:], np.int16), 16_000


def _convert_to_phonemes(text: str) -> list[str]:
    sentences = ["".join(sentence) for sentence in _load_espeak().phonemize("en-us", text)]
    return [
        re.sub(
            "|".join(_PHONEME_CORRECTIONS), lambda match: _PHONEME_CORRECTIONS[match[0]], sentence_phonemes
        )
        for sentence_phonemes in sentences
    ]


_load_espeak = cache(EspeakPhonemizer)


@cache
def _load_piper_voice(name: str) -> PiperVoice:
    file = f"en/{name}/{name.replace('/', '-')}.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{file}.json")
    path = hf_hub_download("rhasspy/piper-voices", file)
    voice = PiperVoice.load(path)
    voice.session = _create_session(path)
    return voice


@cache
def _load_kokoro_model() -> tuple[Any, dict[str, int]]:
    tokenizer = json.loads(Path(hf_hub_download(_KOKORO_REPOSITORY, "tokenizer.json")).read_bytes())
    return _create_session(hf_hub_download(_KOKORO_REPOSITORY, "onnx/model.onnx")), tokenizer["model"][
        "vocab"
    ]


def _create_session(path: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(1)
    return onnxruntime.InferenceSession(path, options)
