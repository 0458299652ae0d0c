"""Whole builds, with the real encoder. The scripted server stands in where a test needs faults."""

import pytest
from samples import (
    AWKWARD,
    BOX,
    CHAT_MODEL,
    COUNTER,
    EXAMPLES,
    LABEL,
    PARCEL_ORDERS,
    STEPS,
    TAPE,
    TASK,
    WEIGH,
    WITHOUT_LLM,
    orders,
    parcel_order,
    step_lists,
    transcript,
)
from scripted_server import completion, failure, imperatives, listed_imperatives

from procedural import InputError, ModelError, Source, build, read_sources
from procedural.backends.encoder import SentenceEncoder
from procedural.backends.models import Models


def videos(count):
    return [transcript(number) for number in range(count)]


def test_five_transcripts_give_the_graph_and_its_evidence(served):
    graph = build(videos(5), settings=served())
    assert orders(graph) == PARCEL_ORDERS
    assert {step.support for step in graph.steps} == {5}
    assert {(edge.agree, edge.disagree) for edge in graph.edges} == {(5, 0)}
    mention = graph.sources[0].mentions[2]
    assert (mention.text, mention.quote, mention.start, mention.end) == (TAPE, f"{TAPE}.", 50, 54)


def test_only_a_sample_is_summarised_and_every_transcript_counts(served, server):
    graph = build(videos(12), settings=served(summarize={"sample": 4}))
    assert len(server.prompts) == 4 + 1  # The model also guesses the steps.
    assert {step.support for step in graph.steps} == {12}
    assert orders(graph) == PARCEL_ORDERS


def test_one_source_is_a_chain_that_says_so(configure):
    steps = ["Add the salt", "Add the sugar", "Stir", "Add the salt", "Serve"]
    graph = build(step_lists(steps), settings=configure())
    assert [step.label for step in graph.steps] == list(dict.fromkeys(steps))
    assert [edge.confidence for edge in graph.edges] == [0.5] * 3
    assert "One source" in graph.notes[0]


def test_opposites_stay_apart_and_synonyms_join(configure):
    runs = [
        ["Turn on the tap", "Rinse the cup", "Turn off the tap"],
        ["Turn the tap on", "Rinse the mug", "Turn the tap off"],
    ]
    graph = build(step_lists(*runs * 3), settings=configure())
    assert [step.support for step in graph.steps] == [6, 6, 6]


PUBLISHED_QUERY = (
    f"Based on this description list down the key steps for {TASK} using short phrases."
)


def test_without_short_phrases_the_paper_preset_asks_the_published_query_alone(served, server):
    bare = served(preset="paper", ranker=CHAT_MODEL, summarize={"short_phrases": False})
    build(videos(8), settings=bare)
    assert sorted(server.prompts) == [f"{v.transcript}\n\n{PUBLISHED_QUERY}" for v in videos(8)]


def test_the_paper_preset_summarises_all_and_keeps_the_top_three_quarters(served, server):
    graph = build(videos(8), settings=served(preset="paper", ranker=CHAT_MODEL))
    query = (
        f"{PUBLISHED_QUERY} Give one action a line, as a verb and its object, in 2 to 5 words."
        " Leave out tips and warnings."
    )
    assert sorted(server.prompts) == [f"{video.transcript}\n\n{query}" for video in videos(8)]
    assert [source.reason for source in graph.sources if not source.used] == [
        "its sequence is not among the 75% most likely (rank.keep)"
    ] * 2
    assert {(TAPE, LABEL), (LABEL, COUNTER)} <= orders(graph)
    assert {role: model.stands_in_for for role, model in graph.models.items()} == {
        "encoder": None,
        "llm": "InstructGPT (Davinci)",
        "ranker": "openai-community/gpt2-xl",
    }


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_given_steps_are_kept_exactly_and_need_no_language_model(configure, preset):
    settings = configure(preset=preset, llm="no/such-model")
    sources = step_lists(*[[*AWKWARD, " "]] * 6)
    graph = build(sources, steps=["Unseen step", *AWKWARD], settings=settings)
    assert [step.label for step in graph.steps] == [*AWKWARD, "Unseen step"]
    assert [(edge.earlier, edge.later) for edge in graph.edges][:2] == [
        ("end", "mix-1-2"),
        ("mix-1-2", "mix-1-3"),
    ]
    assert [mention.text for mention in graph.sources[0].mentions] == [*AWKWARD, " "]
    assert graph.sources[0].mentions[-1].step is None
    assert build(sources, steps=[*AWKWARD, "Unseen step"], settings=settings) == graph


def test_given_steps_are_found_in_transcripts(configure):
    graph = build(videos(6), steps=STEPS, settings=configure(**WITHOUT_LLM))
    assert orders(graph) == PARCEL_ORDERS


def test_the_length_of_an_encoder_s_vectors_does_not_matter(configure, monkeypatch, tmp_path):
    sources = read_sources(EXAMPLES / "step-lists.jsonl")
    expected, encode = build(sources, settings=configure()), SentenceEncoder.encode
    monkeypatch.setattr(
        SentenceEncoder,
        "encode",
        lambda self, texts: encode(self, texts) * [[len(t)] for t in texts],
    )
    assert build(sources, settings=configure(cache=tmp_path / "other")) == expected


def test_a_step_that_the_model_made_up_does_not_count(served, server):
    server.chat = lambda prompt: completion(
        f"0. Polish the silverware\n{listed_imperatives(prompt)}"
    )
    graph = build(videos(3), settings=served())
    assert {step.label for step in graph.steps} == set(STEPS)
    assert graph.sources[0].summary.unsupported == ("Polish the silverware",)


def test_a_quote_shares_more_than_an_article_and_the_object(served, server):
    server.chat = lambda _: completion(
        "1. Take the plant out\n2. Fill in the sides\n3. Water the plant"
    )
    sources = read_sources(EXAMPLES / "transcripts" / "chatty.vtt")
    [report] = build(sources, task="repot a houseplant", settings=served()).sources
    assert report.mentions[-1].quote == "And last of all, water it."


def test_steps_that_no_source_mentions_are_refused(configure):
    with pytest.raises(InputError, match="No source mentions any key step"):
        build(videos(2), steps=["Polish silverware"], settings=configure(**WITHOUT_LLM))


def test_cut_off_and_empty_replies_are_counted(served, server):
    def chat(prompt):
        if "episode 0" in prompt:
            return completion(f"1. {BOX}\n2. Weigh the", "length")
        return completion("") if "episode 1" in prompt else imperatives(prompt)

    server.chat = chat
    cut, empty, *_ = build(videos(5), settings=served()).sources
    assert (cut.summary.truncated, cut.summary.steps, cut.summary.unsupported) == (1, 1, ())
    assert (empty.summary.failed, len(empty.mentions)) == (1, 5)


@pytest.mark.parametrize("limit", ["our setting", "the server's"])
def test_a_long_transcript_is_split_and_its_last_step_found(served, server, limit):
    chatter = [{"start": n, "end": n + 1, "text": f"That was day {n}."} for n in range(300)]
    last = {"start": 900, "end": 905, "text": f"{COUNTER}."}
    source = Source(id="long", task=TASK, segments=[*chatter, last])
    if limit == "the server's":
        refusal = failure(400, "This model's maximum context length is 500 tokens.")
        server.chat = lambda prompt: refusal if len(prompt) > 2000 else imperatives(prompt)
    runtime = {"context_tokens": 1200} if limit == "our setting" else {}
    settings = served(runtime=runtime, summarize={"excerpt_words": 5000})
    [report] = build([source], settings=settings).sources
    assert report.summary.parts > 2
    assert [(m.text, m.start, m.end) for m in report.mentions] == [(COUNTER, 900, 905)]


def test_a_context_too_small_for_the_prompt_names_the_settings(served):
    with pytest.raises(InputError, match=r"runtime\.context_tokens"):
        build(videos(1), settings=served(runtime={"context_tokens": 128}))


def test_a_ranker_that_cannot_score_is_refused_before_summarising(served, server):
    with pytest.raises(InputError, match="scripted cannot rank"):
        build(videos(8), settings=served(preset="paper", ranker="scripted"))
    assert server.prompts == []


def test_every_source_is_listed_with_its_reason(configure):
    sources = [
        *step_lists(*map(parcel_order, range(4)), ["Sing a hymn"]),
        Source(id="broken", error="torn"),
        Source(id="other", task="bake bread", steps=["Knead"]),
        Source(id="silent", segments=[]),
    ]
    graph = build(sources, task=TASK.upper(), settings=configure())
    assert {source.id: source.reason for source in graph.sources if not source.used} == {
        "broken": "unreadable: torn",
        "list-04": "it is off topic: nothing in it comes close to the task",
        "other": "it is of another task, 'bake bread'",
        "silent": "it is silent, or nearly so",
    }
    with pytest.raises(InputError, match="Choose one with --task"):
        build(sources, settings=configure())


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_unchanged_rerun_opens_no_model(served, monkeypatch, preset):
    settings = served(preset=preset, ranker=CHAT_MODEL)
    first = build(videos(7), settings=settings)
    for model in ("llm", "ranker", "encoder", "reranker"):
        monkeypatch.delattr(Models, model)
    assert build(videos(7)[::-1], settings=settings) == first


def test_adding_a_source_pays_for_that_source_at_most(served, server):
    settings = served(summarize={"sample": 3})
    build(videos(4), settings=settings)
    for count in range(5, 9):
        server.prompts.clear()
        build(videos(count), settings=settings)
        assert all(f"episode {count - 1}." in prompt for prompt in server.prompts)


def test_a_run_that_failed_resumes(served, server):
    settings = served(runtime={"retries": 0, "concurrency": 2})
    server.chat = lambda prompt: failure(503) if "episode 3" in prompt else imperatives(prompt)
    with pytest.raises(ModelError):
        build(videos(6), settings=settings)
    server.chat = imperatives
    assert orders(build(videos(6), settings=settings)) == PARCEL_ORDERS
    assert len(server.prompts) == 6 + 1 + 1  # With the guess, and the one that failed.


def test_another_model_or_prompt_is_asked_afresh(served, server):
    build(videos(1), settings=served())
    build(videos(1), settings=served().model_copy(update={"llm": "another"}))
    build(videos(1), task="send a gift", settings=served())
    assert len(server.prompts) == 3 * 2  # A summary and a guess each time.


def test_a_damaged_cache_is_repaired(served, tmp_path):
    first = build(videos(2), settings=served())
    for entry in (tmp_path / "cache").glob("*/*/*/*"):
        entry.write_bytes(entry.read_bytes()[:150])
    assert build(videos(2), settings=served()) == first


def test_a_real_model_s_quotes_are_verbatim_and_timed(configure):
    sources = {source.id: source for source in read_sources(EXAMPLES)}
    settings = configure(llm=CHAT_MODEL, summarize={"sample": 2, "reply_tokens": 80})
    graph = build(sources.values(), settings=settings)
    assert sum(report.summary is not None for report in graph.sources) == 2
    assert len(graph.steps) >= 6
    for report in graph.sources:
        source = sources[report.id]
        assert report.used
        for mention in report.mentions if source.segments else ():
            held = [s.text for s in source.segments if mention.start <= s.start < mention.end]
            assert mention.quote in " ".join(held)


def test_a_given_step_is_found_by_the_model_s_rewording_of_it(served, server):
    server.chat = lambda prompt: completion(f"1. {TAPE}" if 'step "close up box"' in prompt else "")
    labels = [WEIGH, "close up box", COUNTER]
    sources = [transcript(n, [WEIGH, TAPE, COUNTER]) for n in range(5)]
    graph = build(sources, steps=labels, settings=served())
    assert [(step.label, step.support) for step in graph.steps] == [(x, 5) for x in labels]


@pytest.mark.parametrize("kind", ["transcripts", "lists"])
def test_steps_are_discovered_beside_the_given_ones_on_request(served, kind):
    sources = videos(5) if kind == "transcripts" else step_lists(*[STEPS] * 5)
    graph = build(sources, steps=["Seal the lid"], settings=served(add_steps=True))
    assert {step.label for step in graph.steps} == {"Seal the lid", *STEPS} - {TAPE}


def test_a_step_that_the_model_guesses_counts_only_if_sources_tell_it(served, server):
    def chat(prompt):
        if prompt.startswith("Transcript:"):
            return imperatives(prompt.replace(f"{TAPE}.", ""))
        return completion(f"1. Polish the silverware\n2. {TAPE}")

    server.chat = chat
    assert {step.label for step in build(videos(5), settings=served()).steps} == set(STEPS)


def test_a_retired_setting_is_accepted_with_a_note(configure):
    graph = build(step_lists(STEPS), settings=configure(linkage={"max_steps": 3}))
    assert len(graph.steps) == len(STEPS)
    assert "were ignored: linkage.max_steps" in graph.notes[0]
