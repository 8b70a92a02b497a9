"""What a model's folder says about how to use it, in the conventions of sentence-transformers and Transformers.js."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from rorqual.model.errors import UsageError

# The first that exists is used. With weights of 8 bits, a model takes little over half the time.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
SETTINGS = (
    *("config.json", "tokenizer_config.json", "README.md"),
    *("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json", _POOLING),
)

_MOST_TOKENS = 512
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "lasttoken"}
_INSTRUCTION = "Represent this sentence for searching relevant passages: "
# These were trained with a pooling and prefixes that their files, or those of their ONNX copies, do not state.
_FAMILIES = {
    r"\be5\b": ("mean", "query: ", "passage: "),
    r"\bbge\b.*\ben\b|\barctic-embed\b|\bmxbai-embed\b": ("cls", _INSTRUCTION, ""),
    r"\bbge\b": ("cls", "", ""),
    r"\bnomic-embed\b": ("mean", "search_query: ", "search_document: "),
}


class ModelLayout(NamedTuple):
    graph: Path
    tokenizer: Path
    pooling: str
    most_tokens: int
    query_prefix: str
    passage_prefix: str
    has_dense_layer: bool  # After the pooling.


def has_model(folder: Path) -> bool:
    return os.access(folder / TOKENIZER, os.R_OK) and any(os.access(folder / graph, os.R_OK) for graph in GRAPHS)


def is_whole(folder: Path) -> bool:
    """Another program may have downloaded only some of its files."""
    return has_model(folder) and ((folder / _POOLING).exists() or not (folder / "modules.json").exists())


def no_graph(name: str) -> UsageError:
    remedy = "give one that has, or export this one with `optimum-cli export onnx` and give that folder"
    return UsageError(f"The model {name} has no ONNX file (onnx/model.onnx or model.onnx); {remedy}.")


def layout_of(name: str, folder: Path) -> ModelLayout:
    graph = next((folder / each for each in GRAPHS if (folder / each).is_file()), None)
    if graph is None:
        raise no_graph(name)
    if not (folder / TOKENIZER).is_file():
        raise UsageError(f"The model {name} has no {TOKENIZER}; give one that has.")
    config = _settings(folder / "config.json")
    pooling, query_prefix, passage_prefix = _by_family(f"{Path(name).name} {config.get('_name_or_path')}", folder)
    prompts = _settings(folder / "config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        query_prefix = prompts.get("query") or ""
        passage_prefix = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    lengths = (
        _settings(folder / "sentence_bert_config.json").get("max_seq_length"),
        _settings(folder / "tokenizer_config.json").get("model_max_length"),
        config.get("max_position_embeddings"),
        _MOST_TOKENS,
    )
    most_tokens = int(min(filter(None, lengths)))
    has_dense_layer = any(each["type"].endswith("Dense") for each in _settings(folder / "modules.json"))
    pooling = _stated_pooling(folder) or pooling
    return ModelLayout(graph, folder / TOKENIZER, pooling, most_tokens, query_prefix, passage_prefix, has_dense_layer)


def _by_family(names: str, folder: Path) -> tuple[str, str, str]:
    """A folder may have any name, but its model card still says what it holds."""
    card = folder / "README.md"
    named = re.search(r"^- name: (.*)", card.read_text(errors="replace"), re.MULTILINE) if card.exists() else None
    names = f"{names} {named[1] if named else ''}".lower().replace("_", "-")
    return next((usage for pattern, usage in _FAMILIES.items() if re.search(pattern, names)), ("mean", "", ""))


def _stated_pooling(folder: Path) -> str:
    stated = _settings(folder / _POOLING)
    modes = (key.removeprefix("pooling_mode_") for key in stated if key.startswith("pooling_mode_") and stated[key])
    mode: str = stated.get("pooling_mode") or "+".join(modes)
    return _POOLINGS.get(mode, mode)


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
