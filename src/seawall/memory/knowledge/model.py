"""The embedding model's files. They arrive only when a user asks for them."""

import os
from hashlib import sha256
from importlib.util import find_spec
from tempfile import TemporaryDirectory

from seawall.core.errors import SeawallError
from seawall.system.files import read_bytes, write_atomically

NAME = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER = "tokenizer.json"
WEIGHTS = "onnx/model_quantized.onnx"

_CHECKSUMS = {
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    WEIGHTS: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_MAX_BYTES = 2**25
_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class MeaningError(SeawallError):
    """Search by meaning cannot be had just now. Search by words still can."""


def require_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        from seawall.system.extras import command_to_add

        raise MeaningError(f"This needs the `meaning` extra: {command_to_add('meaning')}")


def install(directory: str, source: str | None = None) -> None:
    """From a folder, or else from Hugging Face. A good copy is not fetched again."""
    if source is not None:
        _copy(source, directory)
    elif not all(_verified(directory, name) for name in _CHECKSUMS):
        with TemporaryDirectory() as scratch:
            _download(scratch)
            _copy(scratch, directory)


def _copy(source: str, directory: str) -> None:
    files = {name: _verified(source, name) for name in _CHECKSUMS}
    if wrong := [name for name, content in files.items() if not content]:
        raise SeawallError(f"{source} lacks {wrong[0]} of {NAME}, revision {REVISION[:7]}.")
    for name, content in files.items():
        write_atomically(os.path.join(directory, name), content, private=True)


def _verified(directory: str, name: str) -> bytes:
    """The file's content, or nothing unless it is the very one expected."""
    content = read_bytes(os.path.join(directory, name), _MAX_BYTES) or b""
    return content if sha256(content).hexdigest() == _CHECKSUMS[name] else b""


def _download(directory: str) -> None:
    from huggingface_hub import hf_hub_download

    try:
        for name in _CHECKSUMS:
            hf_hub_download(NAME, name, revision=REVISION, local_dir=directory, token=False)
    except Exception as error:  # of the client, of its HTTP library, or of the disk
        raise SeawallError(
            f"{NAME} could not be downloaded: {str(error).rstrip('.')}. "
            "With --from DIR it is taken from a folder."
        ) from error
