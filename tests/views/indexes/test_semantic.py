"""Search by meaning, with a real model."""

import json
import shutil
import stat
import sys
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.views.indexes.semantic import finder, passages, tables
from rorqual.views.indexes.semantic.choice import DEFAULT_MODEL
from rorqual.views.indexes.semantic.encoder import Encoder
from rorqual.views.indexes.semantic.hub import cached
from tests.helpers import Site, ask, cli, links, raw, rows, serving
from tests.views.indexes.test_search import found, page

GUIDE = """<h1>Guide</h1><p>Opening hours are nine to five.</p>
    <h2 id="food">Feeding</h2><p>Baleen plates strain krill out of the sea.</p>
    <h2 id="money">Tickets</h2><p>Adults pay twelve euros at the gate.</p>"""
PAGES = {
    "/guide": page(GUIDE, "Guide"),
    "/car": page("<p>Take the automobile to a mechanic when its engine stalls.</p>", "Garage"),
    "/dog": page("<p>Young dogs need a walk each day, and a bone.</p>", "Kennel"),
    "/dog-copy": page("<p>Young dogs need a walk each day, and a bone.</p>", "Kennel"),
    "/flower": page("<p>A poppy blooms in the field.</p>", "Meadow"),
    "/name": page("<p>Onions and garlic go in first. See dog_walk for the soup.</p>", "Recipes"),
    "/de": page("<p>Der Motor ist kaputt.</p>", "Werkstatt", lang="de"),
}
REPAIR = "who can fix my broken car"
GRAPH = "onnx/model_quantized.onnx"


@pytest.fixture(scope="module")
def model():
    return cached(DEFAULT_MODEL) or pytest.skip(f"needs the model {DEFAULT_MODEL}, which .ci/run downloads")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("semantic") / "crawl"
    with Site(PAGES | {"/": links(*PAGES)}) as site:
        rorqual.crawl(site.url, folder, workers=1, avoid_traps=False)
    return folder


@pytest.fixture
def copy(folder, closing):
    return closing(rorqual.Collection(shutil.copytree(folder, "crawl")))


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the model has been given."""
    texts = []
    vector = Encoder._encoded
    monkeypatch.setattr(Encoder, "_encoded", lambda self, text: texts.append(text) or vector(self, text))
    return texts


def near(collection, query, **options):
    return found(collection, query, semantic=True, **options)


def model_folder(model, name, graph=GRAPH, **files):
    for source, target in (GRAPH, graph), ("tokenizer.json", "tokenizer.json"):
        Path(name, target).parent.mkdir(parents=True, exist_ok=True)
        Path(name, target).symlink_to(model / source)
    for file, settings in files.items():
        Path(name, file).parent.mkdir(exist_ok=True)
        Path(name, file).write_text(json.dumps(settings))
    return name


@pytest.mark.lowest_versions
@pytest.mark.parametrize("uses_graphs", [False, True])
def test_meaning_finds_other_words_and_conditions_stay_strict(copy, monkeypatch, uses_graphs):
    if uses_graphs:
        monkeypatch.setattr(finder, "_ALL_COMPARED", 0)
        monkeypatch.setattr(tables, "SEGMENT_SIZE", 4)
    assert "/car" not in found(copy, REPAIR) and near(copy, REPAIR)[0] == "/car"
    assert "/car" not in near(copy, f"{REPAIR} -mechanic")
    assert near(copy, f"{REPAIR} lang:de") == near(copy, REPAIR, language="de") == ["/de"]
    assert near(copy, f'{REPAIR} "a poppy"') == near(copy, f"{REPAIR} title:meadow") == ["/flower"]
    assert sorted(near(copy, "poppy OR garlic")) == ["/flower", "/name"]
    assert near(copy, REPAIR, site="other.test") == near(copy, "car AND poppy") == near(copy, '"broken car"') == []
    assert near(copy, "dog_walk")[:2] == ["/name", "/dog"]
    assert near(copy, "lang:de") == ["/de"] and near(copy, "") == []


def test_hits_are_folded_paged_and_lead_to_the_section(copy):
    best = copy.search("how much does admission cost", semantic=True)[0]
    assert (best.section, best.snippet) == ("Tickets", "Adults pay twelve euros at the gate.")
    assert best.section_url.endswith("/guide#money")
    hits = copy.search("puppy", semantic=True)
    assert hits[0].url.endswith("/dog") and hits[0].duplicates == 1 and hits.corrected is None
    assert sorted(near(copy, "puppy", fold=False)[:2]) == ["/dog", "/dog-copy"]
    assert [copy.search("puppy", semantic=True, limit=1, offset=n)[0] for n in range(hits.total)] == list(hits)
    assert copy.search("autmobile", semantic=True).corrected == "automobile"


@pytest.mark.on_both
def test_it_follows_changed_gone_and_forgotten_pages(serve, crawl, model, embedded):
    site = serve(PAGES | {"/": links(*PAGES)})
    collection = crawl(site.url, avoid_traps=False)
    assert near(collection, REPAIR)[0] == "/car"
    site.routes["/car"] = Reply(status=410)
    site.routes["/guide"] = page(GUIDE.replace("Adults pay twelve euros at", "We repair vehicles by"), "Guide")
    rorqual.recrawl("crawl", all=True, workers=1)
    embedded.clear()
    assert near(collection, REPAIR)[0] == "/guide" and "/car" not in near(collection, REPAIR)
    assert set(embedded) == {"Guide\nTickets\nWe repair vehicles by the gate.", REPAIR}
    assert list(Path().rglob("*.usearch"))
    collection.forget(site / "guide")
    assert not list(Path().rglob("semantic-*"))
    assert "/guide" not in near(collection, REPAIR) and near(collection, "puppy")[0] == "/dog"


def test_a_build_that_is_cut_off_goes_on_and_a_huge_page_costs_little(serve, crawl, model, embedded, monkeypatch):
    monkeypatch.setattr(passages, "MOST_PASSAGES", 4)
    huge = "".join(f"<p>Line {n} of a log.</p>" for n in range(5000)) + "<h2>End</h2><p>A poppy blooms.</p>"
    pages = {f"/{n}": page(f"<p>Note {n}.</p>") for n in range(20)} | {"/huge": page(huge, "Log")}
    collection = crawl(serve(pages | {"/": links(*pages)}).url, avoid_traps=False)

    def stop(progress):
        if progress.stage == "embedding":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collection.index(stop, semantic=True)
    assert 0 < len(embedded) < 20 and collection.semantic_model() is None
    assert collection.index(semantic=True) == 22 and collection.semantic_model() == DEFAULT_MODEL
    assert len(embedded) == len(set(embedded)) == 21 + 4
    assert near(collection, "red flowers")[0] == "/huge"


@pytest.mark.parametrize("name", ["*.usearch", "index.sqlite"])
def test_a_damaged_index_is_built_again_and_private(copy, closing, name):
    Path("crawl").chmod(0o700)
    copy.index(semantic=True)
    (path,) = Path("crawl/indexes").glob(f"semantic-*/{name}")
    kept = path.read_bytes()
    path.write_bytes(kept[: len(kept) // 2].ljust(len(kept), b"\xff"))
    assert near(closing(rorqual.Collection("crawl")), REPAIR)[0] == "/car"
    made = [Path("crawl/semantic.json"), *Path("crawl/indexes").rglob("*")]
    assert {stat.S_IMODE(each.stat().st_mode) for each in made} == {0o600, 0o700}


def test_a_folder_is_used_as_its_files_say_and_remembered(copy, model, embedded):
    def scores(name=None):
        embedded.clear()
        return [hit.score for hit in copy.search(REPAIR, semantic=True, model=name)]

    usual = scores()
    assert scores(model_folder(model, "flat", "model.onnx")) == usual and embedded == [REPAIR]
    assert scores(model_folder(model, "cls", **{"1_Pooling/config.json": {"pooling_mode_cls_token": True}})) != usual
    assert scores(model_folder(model, "short", **{"sentence_bert_config.json": {"max_seq_length": 5}})) != usual
    prompts = {"config_sentence_transformers.json": {"prompts": {"query": "Q: ", "document": "D: "}}}
    scores(model_folder(model, "prompted", **prompts))
    assert {text.split()[0] for text in embedded} == {"Q:", "D:"}
    prefixed = scores(model_folder(model, "e5-small", "onnx/model.onnx"))
    assert {text.split()[0] for text in embedded} == {"query:", "passage:"}
    Path("empty").mkdir()
    Path(model_folder(model, "broken"), GRAPH).unlink()
    Path("broken/model.onnx").write_text("no model")
    for name, words in (
        ("empty", "no ONNX file"),
        ("./absent", "no folder"),
        ("broken", "Cannot use"),
        ("a b", "neither"),
    ):
        with pytest.raises(rorqual.UsageError, match=words):
            scores(name)
    assert scores() == prefixed and embedded == [f"query: {REPAIR}"]
    assert copy.semantic_model() == str(Path("e5-small").absolute())
    with pytest.raises(rorqual.UsageError, match="add --semantic"):
        copy.search(REPAIR, model="flat")


def test_the_server_offers_it_once_it_is_built(copy, model):
    with serving(Path("crawl").resolve()) as url:
        assert ask(f"{url}api/search?q=puppy&semantic=true").status == 400
        assert ask(f"{url}search?q=puppy&semantic=true").status == 400
        assert b'name="semantic"' not in ask(f"{url}search").body and not list(Path("crawl").rglob("semantic*"))
        copy.index(semantic=True, model=model_folder(model, "mine"))
        assert ask(f"{url}api/search?q=puppy&semantic=true&model=other").json["hits"][0]["title"] == "Kennel"
        assert b'name="semantic"' in ask(f"{url}search").body
        shown = ask(f"{url}search?q=puppy&semantic=true&limit=1").body.decode()
        assert "Kennel" in shown and "semantic=True&amp;offset=1" in shown
        shutil.rmtree("mine")
        assert ask(f"{url}api/search?q=puppy&semantic=true").status == 400


def test_without_the_extra_it_says_how_to_get_it(copy, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    for name in [name for name in sys.modules if name.startswith("rorqual.views.indexes.semantic")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(rorqual.RorqualError, match=r"pip install '\.\[semantic\]'"):
        copy.search(REPAIR, semantic=True)


@pytest.mark.slow
@pytest.mark.lowest_versions
def test_a_model_is_downloaded_once_and_only_when_asked_for(copy, model, serve):
    def listing(*names):
        about = {"id": "any/name", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in names]}
        return Reply(json.dumps(about).encode(), content_type="application/json")

    def file(name):
        return Reply((model / name).read_bytes(), headers={"ETag": f'"{len(name)}"', "X-Repo-Commit": "a" * 40})

    def search(*words, expect=0):
        env = {"HF_ENDPOINT": hub.url.rstrip("/"), "HF_HUB_CACHE": "hub", "HF_HUB_OFFLINE": "0"}
        return cli("search", REPAIR, "--json", *words, env=env, expect=expect)

    files = {f"/{DEFAULT_MODEL}/resolve/main/{name}": file(name) for name in (GRAPH, "tokenizer.json")}
    listings = {
        f"/api/models/{DEFAULT_MODEL}/revision/main": listing(GRAPH, "onnx/model.onnx", "tokenizer.json"),
        "/api/models/only/torch/revision/main": listing("model.safetensors", "tokenizer.json"),
    }
    hub = serve(files | listings)
    search()
    assert hub.asked == []
    assert "no ONNX file" in search("--semantic", "--model", "only/torch", expect=2).stderr
    assert "check the name" in search("--semantic", "--model", "no/such", expect=2).stderr
    first = search("--semantic")
    assert rows(first)[0]["title"] == "Garage" and "Downloading" in first.stderr
    asked = list(hub.asked)
    assert set(asked) == {*files, *listings, "/api/models/no/such/revision/main"}
    Path("crawl/semantic.json").unlink()
    assert search("--semantic").stdout == first.stdout and hub.asked == asked
    hub.routes["/api/models/any/other/revision/main"] = raw()
    assert "check the network" in search("--semantic", "--model", "any/other", expect=3).stderr
