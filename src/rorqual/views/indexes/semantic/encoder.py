"""From a text to a vector, by a model in ONNX."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.extras import extra
from rorqual.views.indexes.semantic.layout import ModelLayout, layout_of

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Otherwise ONNX Runtime reports to its maker, from its import on.
with extra("semantic", "Search by meaning"):
    import numpy as np
    import onnxruntime
    from numpy.typing import NDArray
    from tokenizers import Tokenizer, Truncation

Vector = NDArray[np.int8]  # Only its direction counts.
_Floats = NDArray[np.float32]

_POOLED = "sentence_embedding"
_POOLINGS: dict[str, Callable[[_Floats], _Floats]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.mean(axis=0),
    "weightedmean_tokens": lambda tokens: np.average(tokens, axis=0, weights=np.arange(len(tokens)) + 1),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}


class Encoder:
    """Threads may share it.

    It takes one text at a time on one core. That needs no padding, and in a quantised model the other texts of a batch
    would change a vector.
    """

    def __init__(self, layout: ModelLayout) -> None:
        self._layout = layout
        tokenizer = Tokenizer.from_file(layout.tokenizer)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=layout.most_tokens)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Its errors are raised too.
        onnxruntime.disable_telemetry_events()  # The program may have imported it before we did.
        self._session = onnxruntime.InferenceSession(layout.graph, options, ["CPUExecutionProvider"])
        self._inputs = {each.name: np.int32 if "32" in each.type else np.int64 for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs else outputs[0]
        if self._output != _POOLED and (layout.has_dense_layer or layout.pooling not in _POOLINGS):
            raise ValueError("its ONNX file leaves out its last layers")
        self.dimensions = len(self._vector("whale"))
        self.identity = (_digest(layout.graph), _digest(layout.tokenizer), *layout[2:])

    def query(self, text: str) -> Vector:
        return self._encoded(self._layout.query_prefix + text)

    def passage(self, text: str) -> Vector:
        return self._encoded(self._layout.passage_prefix + text)

    def knows(self, word: str) -> bool:
        """Whether it is a word of the model's vocabulary, and so no slip."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def _encoded(self, text: str) -> Vector:
        try:
            return self._vector(text)
        except Exception as error:  # It must not be taken for damage to the index.
            raise RorqualError(f"The model failed on a text ({_cause(error)}); give --model another.") from error

    def _vector(self, text: str) -> Vector:
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids])
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size)[None],
        }
        inputs = {name: known[name].astype(kind) for name, kind in self._inputs.items() if name in known}
        output = self._session.run([self._output], inputs)[0][0]
        pooled = np.nan_to_num(output if output.ndim == 1 else _POOLINGS[self._layout.pooling](output))
        vector: Vector = np.rint(pooled / (np.abs(pooled).max() or 1) * 127).astype(np.int8)
        return vector


def encoder_for(name: str, folder: Path) -> Encoder:
    try:
        layout = layout_of(name, folder)
        return _loaded(layout, layout.graph.stat().st_mtime_ns, layout.tokenizer.stat().st_mtime_ns)
    except RorqualError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        remedy = f"give a model that embeds text, or replace what is damaged in {folder}"
        raise UsageError(f"Cannot use the model {name} ({_cause(error)}); {remedy}.") from error


@lru_cache(maxsize=1)
def _loaded(layout: ModelLayout, *_times: int) -> Encoder:
    """A server has one collection open many times."""
    return Encoder(layout)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")[-200:]
