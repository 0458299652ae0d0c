"""Each test that takes `store` runs on disk and on an S3 server."""

import gzip
import itertools

import pytest
from corpora import TEA, tea_lists, write_records

from procedural import InputError, Settings, StepModel, TaskGraph, read_sources
from procedural.backends import hub
from procedural.backends.models import Models
from procedural.cli.app import main
from procedural.core import storage
from procedural.core.errors import StorageError
from procedural.step_model.networks.word_vectors import from_glove


def test_files_are_written_read_listed_and_removed(store):
    for name in ("a b/[1]*.txt", "a b/é.txt", "a bc/other"):
        storage.write(f"{store}/{name}", name.encode())
    storage.write(f"{store}/z.gz", gzip.compress(b"unpacked", mtime=0))
    assert storage.files_below(f"{store}/a b") == ["[1]*.txt", "é.txt"]
    assert storage.read(f"{store}/z.gz", unzip=True) == b"unpacked"
    assert storage.read_each(store, ["a b/[1]*.txt", "none"]) == [b"a b/[1]*.txt", None]
    assert storage.read_each(store, ["a bc/other"] * 2, [(0, 1), (5, 10)]) == [b"a", b"other"]
    storage.remove(f"{store}/a b")
    assert storage.files_below(store) == ["a bc/other", "z.gz"]
    with pytest.raises(InputError, match="cannot be read"):
        storage.read(f"{store}/none")


def test_a_listing_has_more_than_one_page_and_is_never_stale(bucket):
    assert storage.files_below(bucket) == []
    filesystem, path = storage.resolve(bucket)
    filesystem.pipe({f"{path}/{n:04}": b"" for n in range(1010)} | {f"{path}/folder/": b""})
    assert storage.files_below(bucket) == [f"{n:04}" for n in range(1010)]


def test_graph_takes_every_path_from_the_store(store, toy_folders):
    write_records(f"{store}/in/lists.jsonl", tea_lists("brew tea"))
    storage.write(f"{store}/steps.txt", "\n".join(TEA).encode())
    StepModel.load(toy_folders["paper"]).save(f"{store}/model")
    options = [f"--{name}={store}/{name}" for name in ("out", "cache", "model")]
    assert main(["graph", f"{store}/in", f"--steps={store}/steps.txt", *options]) == 0
    assert [step.label for step in TaskGraph.load(f"{store}/out").steps] == TEA
    assert {name.split("/")[1] for name in storage.files_below(f"{store}/cache")} == {
        "judgements",
        "vectors",
    }


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_word_vectors_are_read_from_the_store(store, pack):
    location = f"{store}/vectors.txt{'.gz' * (pack is not bytes)}"
    storage.write(location, pack(b"tea 1 2\npot 3 4\n"))
    words, vectors = from_glove(location, {"tea"})
    assert (words, vectors.tolist()) == (["tea", "pot"], [[1, 2], [3, 4]])


def test_a_pretrained_model_is_read_from_a_bucket(bucket, tmp_path, monkeypatch):
    name, url = Settings().encoder, f"{bucket}/encoder"
    folder = hub.locate(name).download()
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        storage.write(f"{url}/{file.relative_to(folder)}", file.read_bytes())
    monkeypatch.setattr(hub.constants, "HF_HOME", tmp_path)
    here, there = Models(Settings()), Models(Settings(encoder=url))
    assert (there.encoder.encode(TEA) == here.encoder.encode(TEA)).all()
    identity = there.identity(url)
    storage.write(f"{url}/config.json", b"{}")
    assert Models(Settings()).identity(url) != identity


def test_a_store_that_fails_for_a_while_is_waited_for(bucket, s3):
    requests = itertools.count()
    s3.fails = lambda: next(requests) % 2 == 0
    with storage.patient(60):
        storage.write(f"{bucket}/a", b"kept")
        assert storage.read_each(bucket, ["a", "b"] * 2) == [b"kept", None] * 2


def test_an_outage_is_not_taken_for_a_missing_or_unreadable_file(bucket, s3):
    write_records(f"{bucket}/in/a.jsonl", tea_lists())
    for answered in range(20):  # The store fails from each request on, in turn.
        requests = itertools.count()
        s3.fails = lambda requests=requests, answered=answered: next(requests) >= answered
        try:
            assert [source.error for source in read_sources(f"{bucket}/in")] == [None] * 3
            break
        except StorageError as error:
            assert "AWS_ENDPOINT_URL" in str(error)
    assert 2 < answered < 19
    s3.fails = lambda: True
    with pytest.raises(StorageError):
        storage.read_each(bucket, ["none"])


def test_a_missing_bucket_is_named_before_any_work(s3, tmp_path, capsys):
    write_records(tmp_path / "a.jsonl", tea_lists("brew tea"))
    assert main(["batch", str(tmp_path), "--out", "s3://no-such-bucket/graphs"]) == 2
    assert "no-such-bucket" in capsys.readouterr().err
