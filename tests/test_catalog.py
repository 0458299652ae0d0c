"""The service's view of a folder, on disk and on S3."""

import pytest
from graphs import CANDLE, SEEDS

from procedural.batch.manifest import Entry, Manifest
from procedural.core import storage
from procedural.service import catalog
from procedural.service.refusals import BusyError


def watching(folder):
    return catalog.Catalog(folder, names=lambda graph: None, refresh_s=0)


def test_graphs_come_change_and_go(store):
    CANDLE.save(f"{store}/a/graph.json")
    storage.write(f"{store}/notes/readme.txt", b"")
    watched = watching(store)
    assert [one.slug for one in watched.summaries()] == ["a"]
    SEEDS.save(f"{store}/a/graph.json")
    CANDLE.save(f"{store}/b/graph.json")
    assert [watched.get(slug).graph for slug in "ab"] == [SEEDS, CANDLE]
    storage.remove(f"{store}/b")
    assert watched.get("b") is None and [one.task for one in watched.summaries()] == [SEEDS.task]


def test_among_many_graphs_the_manifest_gives_the_list(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "_GRAPHS_HELD", 1)
    for slug in "ab":
        CANDLE.save(tmp_path / slug / "graph.json")
    entry = Entry(task="as listed", slug="a", status="ok", sources=2, used=1, steps=4)
    Manifest(tasks=(entry,)).save(tmp_path)
    assert [one.task for one in watching(str(tmp_path)).summaries()] == ["as listed", CANDLE.task]


def test_a_store_that_fails_leaves_what_was_loaded(s3, bucket):
    CANDLE.save(f"{bucket}/a/graph.json")
    (watched := watching(bucket)).get("a")
    s3.fails = lambda: True
    assert watched.get("a").graph == CANDLE
    with pytest.raises(BusyError):
        watching(bucket).files()
