"""A sentence encoder that a version holds whole, so that serving never downloads. It needs the extra `text`."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats
from reelkin.base.tags import stored

INSTALL = "a text model needs the extra `text`: pip install 'reelkin[text]'"

_TOKENS = 256  # of a text that are read


@cache
def can_encode() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers")))


@stored("text_encoder")
@dataclass(frozen=True)
class TextEncoder:
    name: str
    network: NDArray[np.uint8]  # the ONNX file
    tokenizer: NDArray[np.uint8]  # tokenizer.json
    pools_first: bool  # whether a text's vector is its first token's, and not the mean of all

    def encode(self, text: str) -> Floats:
        """At unit length. Texts go one by one, since a quantized network's result would depend on the batch."""
        session, tokenizer = self._loaded
        tokens = tokenizer.encode(text[: 20 * _TOKENS])
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {one.name: np.array([given[one.name]], np.int64) for one in session.get_inputs()}
        outputs = [one.name for one in session.get_outputs()]
        found = session.run(["sentence_embedding" if "sentence_embedding" in outputs else outputs[0]], inputs)[0][0]
        vector = found if found.ndim == 1 else found[0] if self.pools_first else found.mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # any number of threads may call it at once
        tokenizer = Tokenizer.from_str(self.tokenizer.tobytes().decode())
        tokenizer.padding, tokenizer.truncation = None, Truncation(_TOKENS)
        session = onnxruntime.InferenceSession(self.network.tobytes(), options, ["CPUExecutionProvider"])
        return session, tokenizer.compile()
