"""From a text to a vector. Texts that mean much the same have vectors that point alike."""

import os

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from seawall.core.text import well_formed
from seawall.memory.knowledge.model import TOKENIZER, WEIGHTS, MeaningError

DIMENSIONS = 384
Vector = NDArray[np.float32]

_TOKENS_AT_EACH_END = 128  # a pasted log has its error at the end
_CHARACTERS_AT_EACH_END = 4_000


class Embedder:
    def __init__(self, directory: str) -> None:
        # Unless this is set before it is imported, ONNX Runtime reports its use to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(f"{directory}/{TOKENIZER}")
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                f"{directory}/{WEIGHTS}", options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # the two libraries' errors have no narrower base
            raise MeaningError(
                f"The model in {directory} cannot be loaded: {str(error).rstrip('.')}. "
                "`seawall knowledge meaning` replaces it."
            ) from error

    def __call__(self, text: str) -> Vector:
        """Of length 1."""
        ids = np.array([self._tokens_of(text)], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vector: Vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector

    def length_of(self, text: str) -> int:
        return len(self._tokens_of(text))

    def _tokens_of(self, text: str) -> list[int]:
        if len(text) > 2 * _CHARACTERS_AT_EACH_END:
            text = f"{text[:_CHARACTERS_AT_EACH_END]} {text[-_CHARACTERS_AT_EACH_END:]}"
        tokens = list(self._tokenizer.encode(well_formed(text)).ids)
        del tokens[_TOKENS_AT_EACH_END:-_TOKENS_AT_EACH_END]
        return tokens
