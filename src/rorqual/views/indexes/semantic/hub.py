"""Finding a model by its name on Hugging Face. Nothing else here uses the network."""

import logging
import os
from pathlib import Path

from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.extras import extra
from rorqual.views.indexes.semantic import layout

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # It is read on import.
with extra("semantic", "Search by meaning"):
    import huggingface_hub
    from huggingface_hub import errors

_TIMEOUT = 20.0
_NO_SUCH_MODEL = (401, 403, 404)  # The hub does not tell a private model from one that does not exist.


def cached(name: str) -> Path | None:
    """It makes no request."""
    try:
        tokenizer = huggingface_hub.try_to_load_from_cache(name, layout.TOKENIZER)
    except errors.HFValidationError:
        raise _unknown(name) from None
    return Path(tokenizer).parent if isinstance(tokenizer, str) and layout.is_whole(Path(tokenizer).parent) else None


def download(name: str) -> Path:
    """Only the files that are used. The graph comes last, so that a download that is cut off does not look whole."""
    try:
        model = huggingface_hub.model_info(name, revision="main", timeout=_TIMEOUT)
        files = {each.rfilename for each in model.siblings or ()}
        graph = next((each for each in layout.GRAPHS if each in files), None)
        if graph is None:
            raise layout.no_graph(name)
        logging.getLogger("rorqual").warning("Downloading the model %s, which is needed only once.", name)
        for file in (*layout.SETTINGS, layout.TOKENIZER, f"{graph}_data", f"{graph}.data"):
            if file in files:
                huggingface_hub.hf_hub_download(name, file)
        return Path(huggingface_hub.hf_hub_download(name, graph)).parents[graph.count("/")]
    except RorqualError:
        raise
    except Exception as error:  # The client raises those of its HTTP library too, which differs by release.
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in _NO_SUCH_MODEL:
            raise _unknown(name) from error
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        remedy = "check the network, or give --model a folder that holds it"
        raise RorqualError(f"Cannot download the model {name} ({cause}); {remedy}.") from error


def _unknown(name: str) -> UsageError:
    remedy = "check the name, and set HF_TOKEN if it is private"
    return UsageError(f"The model {name} is neither a folder nor open to you on Hugging Face; {remedy}.")
