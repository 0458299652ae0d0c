"""What the workers of a batch do, in this process."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from corpora import tea_lists, videos, write_records
from hypothesis import given
from hypothesis import strategies as st
from recording import SINK_TASK, recorded_replies, sink_sources
from scripted_server import completion, failure, imperatives

from procedural import InputError, build
from procedural.backends.encoder import SentenceEncoder
from procedural.batch.backlog import Backlog
from procedural.batch.builder import build_tasks
from procedural.batch.manifest import Entry, Manifest
from procedural.batch.pending import Pending
from procedural.batch.plan import Plan
from procedural.batch.reader import Piece, find_files, read_files
from procedural.batch.retry import MAX_CRASHES, Attempts
from procedural.batch.tasks import distinct_slugs, gather_tasks
from procedural.batch.titles import group_titles
from procedural.batch.worker import Worker
from procedural.core import storage
from procedural.core.hashing import digest
from procedural.export.index import render_index
from procedural.sources.jsonl import as_record


class Ledger(Counter):
    def begin(self, key):
        self[key] += 1
        return self[key] - 1

    def end(self, key):
        del self[key]


def attempts():
    return Attempts(Ledger(), "")


def read(plan, folder, files_at_once=100):
    files = find_files([str(folder)], [plan.out], None)
    batches = [files[at : at + files_at_once] for at in range(0, len(files), files_at_once)]
    found = [result for batch in batches for result in read_files(plan, batch, attempts())]
    tasks = gather_tasks([piece for piece in found if isinstance(piece, Piece)], {}, {})
    return tasks, [problem for problem in found if isinstance(problem, str)]


def supply(plan, tasks, role):
    demands = [d for d in build_tasks(plan, tasks, attempts()) if isinstance(d, Pending)]
    assert {demand.role for demand in demands} == {role}
    backlog, worker = Backlog(tasks), Worker(plan)
    backlog.record_builds(demands)
    jobs = iter(lambda: backlog.take(role, 100), None)
    return {failed.slug: failed.cause for job in jobs for failed in worker(plan, job, attempts())}


def embed_all(plan, tasks):
    while next(build_tasks(plan, tasks, attempts())).role == "encoder":
        assert supply(plan, tasks, "encoder") == {}


@pytest.fixture
def plan(tmp_path, served):
    return Plan(str(tmp_path / "in" / "out"), served(runtime={"retries": 0}))


def test_a_task_comes_from_the_record_or_else_the_first_folder(store, served):
    write_records(f"{store}/mixed.jsonl", [*videos("Post a Parcel", 2), {"text": "Hello"}])
    write_records(f"{store}/misc/one.jsonl", [{"task": "post a parcel", "text": "Hi"}, ["bad"]])
    write_records(f"{store}/brew_tea/2024/lists.jsonl", tea_lists())
    storage.write(f"{store}/brew_tea/broken.vtt", b"\0\1\2")
    storage.write(f"{store}/out/old/notes.txt", b"Of an earlier run")
    plan = Plan(f"{store}/out", served())
    tasks, problems = read(plan, store)
    found = [(task.slug, task.name, task.sources) for task in tasks]
    assert found == [("brew-tea", "brew tea", 4), ("post-a-parcel", "post a parcel", 4)]
    assert len(problems) == 3
    assert any("mixed.jsonl, line 3: it has no task" in problem for problem in problems)
    assert [task.checksum for task in read(plan, store, 1)[0]] == [t.checksum for t in tasks]


def test_lists_are_embedded_where_they_are_built_and_their_corrections_apply(tmp_path, plan):
    write_records(tmp_path / "in/brew-tea/lists.jsonl", tea_lists())
    plan, (tasks, _) = replace(plan, embeds_few=True), read(plan, tmp_path / "in")
    [first] = build_tasks(plan, tasks, attempts())
    storage.write(f"{plan.out}/brew-tea/edits.yaml", b"- add: Warm the pot\n- exclude: nobody")
    [second] = build_tasks(plan, tasks, attempts())
    assert (second.steps, second.unapplied) == (first.steps + 1, ('exclude "nobody"',))


NAMES = st.lists(st.text("aA+#-. /蓋", max_size=4) | st.text(max_size=300), unique=True)


@given(NAMES, NAMES)
def test_slugs_are_distinct_safe_and_kept(first, later):
    earlier = distinct_slugs(first, {})
    slugs = distinct_slugs(list({*first[1:], *later}), earlier)
    assert all(slugs[name] == earlier[name] for name in slugs if name in earlier)
    assert len({slug.casefold() for slug in (earlier | slugs).values()}) == len(earlier | slugs)
    for slug in slugs.values():
        assert len(Entry(task="", slug=slug, status="ok", sources=1).slug.encode()) < 256


@given(st.integers(1, 40), st.sets(st.integers(0, 39), max_size=3), st.integers(1, 8))
def test_halving_gives_up_on_just_the_items_that_crash(count, poison, room):
    class Crash(BaseException):
        pass

    class Crashing(Ledger):
        def end(self, key):
            if not dead:
                super().end(key)

    def work(items):
        if len(items) > room:
            raise MemoryError
        if dead.extend(poison & set(items)) or dead:
            crashes.update(items if len(items) == 1 else ())
            raise Crash
        done.update(items)

    ledger, done, crashes, failed = Crashing(), set(), Counter(), None
    while failed is None:
        dead = []
        with suppress(Crash):
            failed = dict(Attempts(ledger, "").halving(range(count), work))
    assert failed.keys() == poison & set(range(count)) == set(range(count)) - done
    assert set(crashes.values()) <= {MAX_CRASHES}


def test_a_thorough_task_comes_through_its_rounds_as_it_does_from_build(tmp_path, served, server):
    replies = recorded_replies()
    usage = {"usage": {"prompt_tokens": 5, "completion_tokens": 2}}
    server.chat = lambda prompt: (200, completion(replies[digest(prompt)])[1] | usage)
    records = (as_record(source) | {"task": SINK_TASK} for source in sink_sources())
    write_records(tmp_path / "in/a.jsonl", records)
    plan = Plan(str(tmp_path / "out"), served(effort=None).with_effort(is_fast=False))
    tasks, _ = read(plan, tmp_path / "in")
    while isinstance(result := next(build_tasks(plan, tasks, attempts())), Pending):
        assert supply(plan, tasks, "llm") == {}
    alone = build(sink_sources(), task=SINK_TASK, settings=plan.settings)
    assert Path(plan.out, result.slug, "graph.json").read_bytes() == alone.to_bytes()
    assert len(server.prompts) == len(replies)
    assert (result.tokens, result.reply_tokens) == (7 * len(replies), 2 * len(replies))


def test_a_batch_too_large_for_memory_is_split(plan, tmp_path, monkeypatch):
    def within_memory(self, texts, encode=SentenceEncoder.encode):
        if sum("episode" in text for text in texts) > 1:
            refused.append(len(texts))
            raise MemoryError
        return encode(self, texts)

    refused = []
    write_records(tmp_path / "in/a.jsonl", videos(count=4))
    monkeypatch.setattr(SentenceEncoder, "encode", within_memory)
    tasks, _ = read(plan, tmp_path / "in")
    assert supply(plan, tasks, "encoder") == {}
    assert refused
    embed_all(plan, tasks)
    assert supply(plan, tasks, "llm") == {}


def test_a_failing_source_costs_its_own_task_and_a_dead_server_few_requests(plan, tmp_path, server):
    tasks = [f"post parcel {n}" for n in range(8)]
    write_records(tmp_path / "in/a.jsonl", [video for task in tasks for video in videos(task)])
    tasks, _ = read(plan, tmp_path / "in")
    embed_all(plan, tasks)
    server.chat = lambda prompt: failure(500, "down")
    assert len(supply(plan, tasks, "llm")) == 8
    assert len(set(server.prompts)) < 24
    server.chat = lambda prompt: failure(500) if "parcel 3" in prompt else imperatives(prompt)
    ((slug, cause),) = supply(plan, tasks, "llm").items()
    assert (slug, "failed on 'video-" in cause) == ("post-parcel-3", True)


def test_a_request_is_asked_again_once_its_broken_model_is_mended(plan, tmp_path, monkeypatch):
    def first_one_breaks(self, texts, encode=SentenceEncoder.encode):
        if self is opened.setdefault("first", self):
            raise RuntimeError("the engine died")
        return encode(self, texts)

    opened = {}
    write_records(tmp_path / "in/a.jsonl", videos(count=1))
    monkeypatch.setattr(SentenceEncoder, "encode", first_one_breaks)
    assert supply(plan, read(plan, tmp_path / "in")[0], "encoder") == {}


def test_a_task_is_built_again_only_if_something_of_it_changed(plan, tmp_path):
    def rebuilt(plan, steps=None):
        graph = Path(plan.out, "brew-tea", "graph.json")
        before = graph.exists() and graph.stat().st_ino
        tasks = [replace(task, steps=steps) for task in read(plan, tmp_path / "in")[0]]
        while isinstance(result := next(build_tasks(plan, tasks, attempts())), Pending):
            supply(plan, tasks, result.role)
        assert result.status == "ok"
        return graph.stat().st_ino != before

    write_records(tmp_path / "in/a.jsonl", tea_lists("brew tea"))
    assert rebuilt(plan)
    write_records(tmp_path / "in/a.jsonl", tea_lists("brew tea")[::-1])
    assert not rebuilt(plan)
    write_records(tmp_path / "in/a.jsonl", tea_lists("brew tea")[1:])
    assert rebuilt(plan)
    Path(plan.out, "brew-tea", "graph.html").unlink()
    assert rebuilt(plan)
    finer = replace(plan, settings=plan.settings.model_copy(update={"granularity": "fine"}))
    assert rebuilt(finer)
    (tmp_path / "steps.txt").write_text("Boil the water\nPour the tea")
    assert [rebuilt(finer, str(tmp_path / "steps.txt")) for _ in range(2)] == [True, False]


def test_titles_that_are_alike_become_one_task(plan, tmp_path):
    groups = [
        ["How to Change a Flat Tire", "change a flat tire", "Changing a flat tire on your car"],
        ["how to brew green tea", "Brewing Green Tea"],
        ["Change a light bulb"],
        ["Install a ceiling fan"],
        ["Uninstall a ceiling fan"],
    ]
    titles = [title for group in groups for title in group]
    write_records(tmp_path / "in/a.jsonl", [{"title": t, "text": "Hi"} for t in titles[1:]])
    (tmp_path / "in" / f"{titles[0]} [a1-B_c].en.txt").write_text("Hello")
    tasks, _ = read(replace(plan, group=True), tmp_path / "in")
    names = dict(group_titles(plan, {task.name: task.sources for task in tasks}, attempts()))
    assert [len({names[title] for title in group}) for group in groups] == [1] * 5
    assert len(set(names.values())) == 5
    assert names[titles[0]] == "change a flat tire"


def test_a_local_folder_is_refused_on_several_hosts(plan):
    plan.check_shared({plan.host})
    with pytest.raises(InputError, match=r"--out .* is a local folder"):
        plan.check_shared({plan.host, "another"})
    with pytest.raises(InputError, match=r"--cache .* is a local folder"):
        replace(plan, out="s3://bucket/graphs").check_shared({"another"})


def test_a_manifest_of_format_1_opens_and_its_text_stays_text():
    folder = Path(__file__).parent / "stored" / "batch-format-1"
    manifest = Manifest.load(folder)
    stored = json.loads((folder / "manifest.json").read_text())
    assert manifest.model_dump(mode="json", exclude_unset=True) == stored
    page = render_index(manifest.model_dump())
    assert '<a href="./%E8%93%8B-b/graph.html">蓋 &lt;b&gt;</a>' in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 2}', "newer format 2"),
        ('{"name": "my web app"}', "not a manifest of ours"),
        ('{"tasks": [{"task": "a", "slug": "../a", "status": "ok", "sources": 1}]}', "slug"),
    ],
)
def test_another_manifest_is_not_overwritten(tmp_path, content, cause):
    (tmp_path / "manifest.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        Manifest.load(tmp_path)
