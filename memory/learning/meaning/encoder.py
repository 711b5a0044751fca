"""The embedding model that TRADEMEMORY_EMBEDDINGS names. Only `download` uses the network."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.errors import Problem

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256

_TOKENIZER = "tokenizer.json"
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)  # the first that it has
_loading = threading.Lock()


class Unusable(Problem):
    """Agents read its message, so that names no path. The owner also gets its cause."""

    @property
    def in_full(self) -> str:
        return f"{self.message} {type(self.__cause__).__name__}: {self.__cause__}" if self.__cause__ else self.message


class Encoder:
    def __init__(self, name: str, tokenizer: Path, weights: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or the runtime reports its use to its maker
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the job must leave cores for requests
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        editable = Tokenizer.from_file(tokenizer)
        editable.padding, editable.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = editable.compile()
        self.name = name
        # Other files under the same name make vectors that cannot be compared with these.
        self.fingerprint = "".join(_digest_of(path)[:8] for path in (tokenizer, weights))
        self.size = len(self.vector("A first text shows that the model runs."))

    def vector(self, text: str) -> NDArray[np.int8]:
        """The direction of its tokens' mean, in whole numbers, so that a product of two is exact on any machine.

        Texts go one at a time, because in a batch a quantised model lets each change the others.
        """
        with _failing_as("The embedding model failed on a text."):
            tokens = self._tokenizer.encode(text)
            known = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            given = {one.name: np.array([known[one.name]], np.int64) for one in self._session.get_inputs()}
            (by_token,) = self._session.run(None, given)[0]
            total = np.atleast_2d(by_token).sum(axis=0, dtype=float)
            if not np.isfinite(total).all():
                raise ValueError("its output is not finite")
            return np.rint(total * 127 / (np.abs(total).max() or 1)).astype(np.int8)


def encoder() -> Encoder:
    """The model, from this machine's disk."""
    with _loading:
        return _load(settings.EMBEDDINGS)


def download() -> None:
    """Fetch the model from the hub, unless it is a folder or is here already."""
    if _folder(settings.EMBEDDINGS):
        return
    with suppress(Unusable):
        encoder()
        return
    with _failing_as("The embedding model could not be downloaded."):
        _files_from_hub(settings.EMBEDDINGS, is_offline=False)


@lru_cache(maxsize=1)
def _load(chosen: str) -> Encoder:
    if folder := _folder(chosen):
        with _failing_as("The embedding model's folder lacks a file."):
            name, files = folder.name, _files(lambda file: (folder / file).resolve(strict=True))
    else:
        with _failing_as("The embedding model has not been downloaded yet. `serve` or `tradememory embed` fetches it."):
            name, files = _name_on_hub(chosen), _files_from_hub(chosen, is_offline=True)
    with _failing_as("The embedding model could not be loaded."):
        return Encoder(name, *files)


def _folder(chosen: str) -> Path | None:
    path = Path(os.path.expanduser(chosen))  # noqa: PTH111 (Path's raises for an unknown user)
    is_folder = path.is_absolute() or chosen.startswith((".", "~")) or (chosen != "1" and path.is_dir())
    return path.absolute() if is_folder else None


def _name_on_hub(chosen: str) -> str:
    return DEFAULT_MODEL if chosen == "1" else chosen


def _files_from_hub(chosen: str, *, is_offline: bool) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    # Online, a file that is not on this disk means that the hub did not answer, and not that the model lacks it.
    absent = LocalEntryNotFoundError if is_offline else RemoteEntryNotFoundError

    def fetch(file: str) -> Path:
        try:
            return Path(hf_hub_download(_name_on_hub(chosen), file, local_files_only=is_offline))
        except absent as error:
            raise FileNotFoundError(str(error)) from error

    return _files(fetch)


def _files(find: Callable[[str], Path]) -> tuple[Path, Path]:
    tokenizer = find(_TOKENIZER)
    for file in _WEIGHTS:
        with suppress(FileNotFoundError):
            return tokenizer, find(file)
    raise FileNotFoundError(f"none of {', '.join(_WEIGHTS)} was found")


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _failing_as(message: str) -> Iterator[None]:
    try:
        yield
    except Unusable:
        raise
    except ImportError as error:
        raise Unusable('The extra "meaning" is not installed.') from error
    except Exception as error:  # the three libraries' errors share no other base
        raise Unusable(message) from error
