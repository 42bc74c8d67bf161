"""Embed words with a small language model that runs locally. No word is sent anywhere."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import batched
from typing import Any

import numpy as np
from joblib import cpu_count
from tqdm import tqdm

from ..problems import InputError, Problem, ProblemKind

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DIMENSIONS = 384
_BATCH_SIZE = 128


def embed_words(words: Sequence[str], progress: str | None = None) -> np.ndarray:
    """Compute each word's unit vector, which is independent of the other words and the core count.

    Batches hold words of one token count, so that nothing is padded, and each runs on a single thread.
    """
    tokenizer, session = _get_model()
    token_ids = [tokenizer.encode(word).ids for word in words]
    by_length: dict[int, list[int]] = defaultdict(list)
    for index, ids in enumerate(token_ids):
        by_length[len(ids)].append(index)
    vectors = np.empty((len(words), _DIMENSIONS))

    def embed_batch(indices: tuple[int, ...]) -> int:
        ids = np.array([token_ids[index] for index in indices], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors[list(indices)] = session.run(None, inputs)[0].astype(float).mean(axis=1)
        return len(indices)

    batches = [
        batch for indices in by_length.values() for batch in batched(indices, _BATCH_SIZE, strict=False)
    ]
    progress_bar = tqdm(
        total=len(words), desc=progress, unit="word", disable=not progress, mininterval=1, leave=False
    )
    with progress_bar, ThreadPoolExecutor(cpu_count()) as pool:
        for batch_size in pool.map(embed_batch, batches):
            progress_bar.update(batch_size)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@cache
def _get_model() -> tuple[Any, Any]:
    try:
        return _load_model()
    except Exception as error:  # the hub, the network, the disk and the runtime each raise their own kinds
        message = f"The model that predicts missing word ratings, {MODEL}, could not be loaded: {error}"
        remedy = (
            "Run once with an internet connection, to download it (90 MB), "
            "or set `predict_norms: false` in study.yml to use human ratings alone."
        )
        raise InputError(Problem(ProblemKind.MISSING_DEPENDENCY, message, remedy)) from error


def _load_model() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this at import
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_fetch_model_file("tokenizer.json"))
    tokenizer.padding = None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights_path = _fetch_model_file("onnx/model.onnx")
    session = onnxruntime.InferenceSession(weights_path, options, providers=["CPUExecutionProvider"])
    return tokenizer.compile(), session


def _fetch_model_file(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # The download call may go online even when it has the file already.
    cached_path = try_to_load_from_cache(MODEL, name, revision=REVISION)
    return cached_path if isinstance(cached_path, str) else hf_hub_download(MODEL, name, revision=REVISION)
