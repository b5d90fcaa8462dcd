"""Find, download and run the embedding model, which lives in the Hugging Face cache."""

import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from consolidation.errors import DreamError
from consolidation.text.keywords import encodable

if TYPE_CHECKING:
    from fastembed import TextEmbedding
    from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS)
DIMENSIONS = 384
READ_CHARACTERS = 1000
"""The model was trained on short passages, and its cost rises with length."""
LETTERS_PER_PIECE = 2
"""The tokenizer cuts real words into pieces that are longer than this, on average."""
HUB_TIMEOUT = 5.0
"""The seconds for the hub to answer, before a run goes on without the model."""

Vectors = NDArray[np.float32]

_loading = threading.Lock()


class NoModelError(DreamError):
    """The embedding model cannot be had."""


def encode(texts: Sequence[str]) -> Vectors:
    """Return a unit vector for each text.

    The model is quantised batch by batch, so each text runs alone: its vector is then the same
    whatever is embedded beside it.
    """
    model = load()

    def one(text: str) -> Vectors:
        (vector,) = model.embed([encodable(text[:READ_CHARACTERS])])
        return np.asarray(vector, np.float32)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return np.array(list(pool.map(one, texts)), np.float32).reshape(-1, DIMENSIONS)


def can_read(text: str) -> bool:
    """Tell whether the model knows the text's words.

    It spells gibberish and other scripts out letter by letter, and finds all such texts alike.
    """
    words = " ".join(re.findall(r"[^\W\d_]+", encodable(text[:READ_CHARACTERS])))
    tokenizer = _tokenizer()
    if not words or not tokenizer:
        return bool(words)
    pieces = tokenizer.encode(words, add_special_tokens=False).tokens
    letters = sum(len(piece.lstrip("#")) for piece in pieces if piece != "[UNK]")
    return letters > LETTERS_PER_PIECE * len(pieces)


@cache
def _tokenizer() -> "Tokenizer | None":
    from tokenizers import Tokenizer

    if folder := cached_folder():
        with suppress(Exception):  # It raises nothing narrower. `load` reports a damaged file.
            tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            tokenizer.no_padding()
            return tokenizer
    return None


def load() -> "TextEmbedding":
    """Return the model, and download it if need be. A process tries only once."""
    with _loading:
        model = _attempt()
    if isinstance(model, str):
        raise NoModelError(
            f"The embedding model {MODEL} cannot be had ({model}), so only keywords are used. "
            "Run once with access to Hugging Face, or set `meaning = false` in dream.toml."
        )
    return model


def cached_folder() -> Path | None:
    """Return the model's folder, if all of it is in the cache. This makes no request."""
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(MODEL, name) for name in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


@cache
def _attempt() -> "TextEmbedding | str":
    """Return the model, or the reason why there is none."""
    try:
        return _open(cached_folder() or _download())
    except Exception as error:  # The hub, the tokenizer and onnxruntime share no narrower type.
        return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__


def _download() -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # A download retries for a long time, so first see whether the hub answers at all.
    get_hf_file_metadata(hf_hub_url(MODEL, FILES[0]), timeout=HUB_TIMEOUT)
    paths = [hf_hub_download(MODEL, name) for name in FILES]
    return Path(paths[0]).parent


def _open(folder: Path) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != MODEL for known in TextEmbedding.list_supported_models()):
        source = ModelSource(hf=MODEL)
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, source, DIMENSIONS, WEIGHTS)
    return TextEmbedding(MODEL, str(folder), threads=1, specific_model_path=str(folder))
