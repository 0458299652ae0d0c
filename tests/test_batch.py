"""`procedural batch` and `doctor` on a real Ray, which the tests share."""

import os
import time

import pytest
from corpora import TEA, client_of, results, statuses, tea_lists, videos, write_records
from samples import CHAT_MODEL
from scripted_server import completion, failure, imperatives

from benchmarks.stand_in import made_up_transcripts, reply_to
from procedural import InputError, Settings, TaskGraph, run_batch
from procedural.cli.app import main
from procedural.core import storage
from procedural.distributed.session import hide_gpus_not_given

pytestmark = pytest.mark.usefixtures("shared_ray")


def model_actors():
    from ray._private.state import actors

    return {id for id, actor in actors().items() if actor["ActorClassName"] == "_Hosted"}


@pytest.mark.parametrize(
    "store", [pytest.param("disk", marks=pytest.mark.slow), "s3"], indirect=True
)
def test_a_corpus_gives_the_graphs_of_graph_and_a_rerun_redoes_what_failed(store, server, s3):
    write_records(f"{store}/in/videos.jsonl", videos())
    write_records(f"{store}/in/brew-tea/lists.jsonl", tea_lists())
    write_records(f"{store}/in/blank/a.jsonl", [{"text": " "}])
    storage.write(f"{store}/steps/Brew Tea.txt", "\n".join(TEA[::2]).encode())
    out, llm = f"{store}/out", ["--llm", "scripted", "--llm-url", server.url, "--effort=normal"]
    batch = ["batch", f"{store}/in", "--out", out, "--steps", f"{store}/steps", *llm]
    assert main(batch) == 1
    found = statuses(out)
    assert found.pop("blank").startswith("No source has any text")
    assert found == {"brew-tea": "ok", "post-a-parcel": "ok"}
    assert not store.startswith("s3") or s3.written[-1].endswith("/manifest.json")

    alone = {
        "brew-tea": [
            f"{store}/in/brew-tea",
            "--task=brew tea",
            f"--steps={store}/steps/Brew Tea.txt",
        ],
        "post-a-parcel": [f"{store}/in/videos.jsonl"],
    }
    first = results(out)
    for slug, arguments in alone.items():
        assert main(["graph", *arguments, f"--out={store}/one", f"--cache={out}/.cache", *llm]) == 0
        assert first[f"{slug}/graph.json"] == results(f"{store}/one")["graph.json"]
        assert b'href="../index.html"' in first[f"{slug}/graph.html"]

    write_records(f"{store}/in/blank/a.jsonl", [{"steps": TEA}])
    write_records(f"{store}/in/blank/b.jsonl", [["not a record"]])
    s3.written.clear()
    assert main([*batch, "--task", "brew tea", "--dry-run"]) == 1
    assert results(out) == first
    storage.remove(f"{store}/in/blank")
    settings = Settings(llm="scripted", llm_url=server.url, effort="normal")
    manifest = run_batch(f"{store}/in", out=out, steps=f"{store}/steps", settings=settings)
    assert [entry.status for entry in manifest.tasks] == ["ok", "ok"]
    assert len(server.prompts) == 3 + 1  # The model also guesses the steps.
    assert not any("graph.json" in path for path in s3.written)
    assert {name for name, file in results(out).items() if file != first[name]} == {
        "index.html",
        "manifest.json",
    }


@pytest.mark.slow
def test_a_source_that_keeps_crashing_its_actor_is_given_up_on(tmp_path, server):
    def crash_on_poison(prompt):
        if "Poison" in prompt:
            client_of(server).kill()
        return imperatives(prompt)

    server.chat = crash_on_poison
    records = videos("mail a box", 1, "Poison.") + videos(count=1)
    write_records(tmp_path / "in.jsonl", records)
    llm = [
        "--llm",
        "scripted",
        "--llm-url",
        server.url,
        "--effort=normal",
        "--set=runtime.concurrency=1",
    ]
    assert main(["batch", f"{tmp_path}/in.jsonl", "--out", f"{tmp_path}/out", *llm]) == 1
    found = statuses(tmp_path / "out")
    assert "failed on 'video-00'. Its worker died 3 times" in found.pop("mail-a-box")
    assert found == {"post-a-parcel": "ok"}


@pytest.mark.slow
@pytest.mark.parametrize(("outage", "status"), [(4, "ok"), (10**6, "failed")])
def test_an_actor_whose_model_is_down_is_replaced_but_not_for_ever(
    tmp_path, server, outage, status
):
    server.chat = lambda asked: (
        failure(500) if len(server.prompts) <= outage else imperatives(asked)
    )
    write_records(tmp_path / "in.jsonl", videos() + videos("mail a box"))
    runtime = {"retries": 0, "concurrency": 1}
    settings = Settings(llm="scripted", llm_url=server.url, effort="normal", runtime=runtime)
    manifest = run_batch(tmp_path / "in.jsonl", out=tmp_path / "out", workers=1, settings=settings)
    assert [entry.status for entry in manifest.tasks] == [status] * 2


def test_a_slow_task_holds_up_no_other(tmp_path, server):
    def chat(prompt):
        if "slow part" in prompt:
            for _ in range(1200):
                if (tmp_path / "out/make-a-quick-part/graph.json").exists():
                    break
                time.sleep(0.1)
            else:
                held_up.append(prompt)
        request = next(r for r in server.requests if r["messages"][-1]["content"] == prompt)
        return completion(reply_to(request))

    server.chat, held_up = chat, []
    records = [*made_up_transcripts("make a slow part", 4)]
    write_records(tmp_path / "in.jsonl", [*records, *made_up_transcripts("make a quick part", 3)])
    settings = Settings(llm="scripted", llm_url=server.url, runtime={"concurrency": 6})
    manifest = run_batch(tmp_path / "in.jsonl", out=tmp_path / "out", workers=1, settings=settings)
    assert not held_up
    assert [entry.steps for entry in manifest.tasks] == [10, 10]


@pytest.mark.parametrize("gpu", [pytest.param(False, marks=pytest.mark.slow), True])
def test_one_actor_keeps_its_models_through_every_round(tmp_path, gpu):
    """Ray's GPU is not a real one, so the models run on the CPU either way."""
    write_records(tmp_path / "in.jsonl", videos(count=2))
    changes = {"summarize": {"reply_tokens": 32}, "cluster": {"gpu": gpu}}
    settings = Settings(llm=CHAT_MODEL, effort="normal", **changes)
    earlier = model_actors()
    [entry] = run_batch(tmp_path / "in.jsonl", out=tmp_path / "out", settings=settings).tasks
    assert entry.tokens == TaskGraph.load(tmp_path / "out" / entry.slug).models["llm"].tokens
    assert 0 < entry.reply_tokens < entry.tokens
    assert len(model_actors() - earlier) == 1


def test_an_engine_reserves_the_gpus_of_both_kinds_of_parallelism(tmp_path):
    write_records(tmp_path / "in.jsonl", videos())
    engine = {"tensor_parallel_size": 2, "pipeline_parallel_size": 3}
    settings = Settings(llm=CHAT_MODEL, runtime={"vllm": engine}, cluster={"gpu": True})
    with pytest.raises(InputError, match="need 6 GPUs each"):
        run_batch(tmp_path / "in.jsonl", out=tmp_path / "out", settings=settings)


@pytest.mark.parametrize("ray_hides", ["0", "1"])
def test_a_worker_sees_only_the_gpus_that_it_was_given(ray_hides):
    import ray

    def visible():
        if ray_hides == "0":
            hide_gpus_not_given()
        return os.environ.get("CUDA_VISIBLE_DEVICES")

    variables = {} if ray_hides == "1" else {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
    task = ray.remote(runtime_env={"env_vars": variables}, max_calls=1)(visible)
    assert ray.get([task.options(num_gpus=count).remote() for count in (0, 1)]) == ["", "0"]


def test_a_dry_run_lists_grouped_tasks_and_writes_nothing(tmp_path, capsys):
    titles = ["brew green tea", "How to Brew Green Tea", "paint a wall"]
    write_records(tmp_path / "in.jsonl", [{"title": title, "steps": TEA} for title in titles])
    batch = ["batch", f"{tmp_path}/in.jsonl", "--out", f"{tmp_path}/out"]
    assert main([*batch, "--dry-run", "--group"]) == 0
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [["2", "brew-green-tea"], ["1", "paint-a-wall"]]
    assert not (tmp_path / "out").exists()
    assert main(batch) == 2
    assert "it has no task" in capsys.readouterr().err


def test_a_mistyped_model_is_refused_before_any_embedding(tmp_path, closed_url, capsys):
    write_records(tmp_path / "in.jsonl", videos())
    out = tmp_path / "out"
    assert main(["batch", f"{tmp_path}/in.jsonl", f"--out={out}", "--llm-url", closed_url]) == 2
    assert "cannot be reached" in capsys.readouterr().err
    assert not (out / ".cache").exists()


def test_actors_summarise_through_a_vllm_engine(tmp_path):
    pytest.importorskip("vllm")
    write_records(tmp_path / "in.jsonl", videos() + videos("mail a box"))
    # The CPU build fails on prompts that share a cached prefix.
    engine = "{enforce_eager: true, enable_prefix_caching: false}"
    changes = ["backend=vllm", "precision=float32", "context_tokens=1024", f"vllm={engine}"]
    options = [f"--llm={CHAT_MODEL}", *(f"--set=runtime.{change}" for change in changes)]
    options.append("--set=summarize.reply_tokens=48")
    assert main(["batch", f"{tmp_path}/in.jsonl", f"--out={tmp_path}/out", *options]) == 0
    for slug in ("mail-a-box", "post-a-parcel"):
        graph = TaskGraph.load(tmp_path / "out" / slug)
        assert graph.models["llm"].tokens > 500
        assert graph.steps


def test_doctor_tries_each_part_and_says_what_to_fix(bucket, tmp_path, capsys):
    doctor = ["doctor", f"--cache={tmp_path}", f"--llm={CHAT_MODEL}"]
    assert main([*doctor, f"--out={bucket}/graphs"]) == 0
    assert "a worker runs our code" in capsys.readouterr().out
    assert main([*doctor, "--out=s3://no-such-bucket", "--solver=best", "--model=none"]) == 1
    lines = capsys.readouterr().out.splitlines()
    failed = [line.split()[1] for line in lines if line.startswith("FAILED")]
    assert failed == ["solver", "step", "storage", "cluster"]
    assert any("pip install highspy" in line for line in lines)
