"""The semantic view of one collection: its model and graphs are kept open, and it catches up before each query."""

import fcntl
import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rorqual.model.errors import RorqualError, UsageError
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build, DamagedIndex, is_corruption
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.follow.index import IndexProgress, OnProgress
from rorqual.views.indexes.search.finder import SearchRequest
from rorqual.views.indexes.search.hits import Hits
from rorqual.views.indexes.search.view import SearchView
from rorqual.views.indexes.semantic import layout, segments
from rorqual.views.indexes.semantic.choice import DEFAULT_MODEL, ModelChoice, save_choice, saved_choice
from rorqual.views.indexes.semantic.encoder import Encoder, encoder_for
from rorqual.views.indexes.semantic.finder import SemanticFinder
from rorqual.views.indexes.semantic.nearness import Nearness
from rorqual.views.indexes.semantic.tables import VectorTables
from rorqual.views.indexes.semantic.update import SemanticIndex

if TYPE_CHECKING:
    from usearch.index import Index

Model = str | os.PathLike[str] | None  # None stands for the collection's own.
T = TypeVar("T")


class SemanticView:
    """Threads may share it."""

    def __init__(self, words: SearchView) -> None:
        self.words = words
        self._follower = Follower(words.storage)
        self._folder = words.storage.folder
        self._unsaved: ModelChoice | None = None  # For a collection that cannot be written to.
        self._graphs: dict[Path, Index] = {}

    def search(self, request: SearchRequest, model: Model) -> Hits:
        def find(encoder: Encoder, tables: VectorTables, graphs: "list[Index]") -> Hits:
            nearness = partial(Nearness, tables, graphs)
            try:
                return self.words.search(request, lambda searcher: SemanticFinder(searcher, encoder, nearness))
            except RorqualError as error:
                if error.__cause__ and is_corruption(error.__cause__):  # The search index is whole, so it is ours.
                    raise DamagedIndex(error.__cause__) from error
                raise

        return self._using(find, model, None)

    def catch_up(self, model: Model, on_progress: OnProgress | None) -> int:
        return self._using(lambda *_: self.words.catch_up(), model, on_progress)

    def _using(
        self, job: "Callable[[Encoder, VectorTables, list[Index]], T]", model: Model, on_progress: OnProgress | None
    ) -> T:
        choice = self._choose(model)
        encoder = encoder_for(choice.name, Path(choice.folder))  # First, so that a wrong model costs no index.
        self._remember(choice)
        self.words.catch_up(on_progress)

        def report(progress: IndexProgress) -> None:
            if on_progress:
                on_progress(progress._replace(stage="embedding") if progress.stage == "reading" else progress)

        def attempt(builds: list[Build]) -> T:
            builds += self._follower.open(SemanticIndex(encoder), on_progress=report)
            with closing(builds[0]) as build:
                tables = VectorTables(build.db)
                with locked(build.folder, fcntl.LOCK_SH):  # A writer removes the files that it has replaced.
                    paths = [build.folder / name for name in tables.segment_files()]
                    known = self._graphs
                    graphs = {path: known[path] if path in known else segments.open_segment(path) for path in paths}
                    self._graphs = graphs
                return job(encoder, tables, list(graphs.values()))

        answer = self._follower.with_retries(attempt)
        if not choice.is_built:
            self._remember(choice._replace(is_built=True))
        return answer

    def _choose(self, model: Model) -> ModelChoice:
        known = self._unsaved or saved_choice(self._folder)
        name = _name_of(model) if model is not None else known.name if known else DEFAULT_MODEL
        if known and known.name == name and layout.has_model(Path(known.folder)):
            return known
        if Path(name).is_absolute():
            if not os.path.isdir(name):  # noqa: PTH112 - a Path raises if the name is too long
                raise UsageError(f"There is no folder {name}; give --model a model's folder or its Hugging Face name.")
            return ModelChoice(name, name)
        from rorqual.views.indexes.semantic import hub  # noqa: PLC0415

        return ModelChoice(name, str((hub.cached(name) or hub.download(name)).absolute()))

    def _remember(self, choice: ModelChoice) -> None:
        if choice != (self._unsaved or saved_choice(self._folder)):
            self._unsaved = None if save_choice(self._folder, choice) else choice


def _name_of(model: str | os.PathLike[str]) -> str:
    """That of a folder is its absolute path."""
    name = os.fspath(model)
    is_path = not isinstance(model, str) or name.startswith(("/", ".", "~")) or os.path.isdir(name)  # noqa: PTH112
    return os.path.abspath(os.path.expanduser(name)) if is_path else name  # noqa: PTH100, PTH111
