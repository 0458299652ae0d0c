"""Graphs for the tests of what is done with one."""

from itertools import chain
from pathlib import Path

from hypothesis import strategies as st
from samples import AWKWARD

from procedural import TaskGraph

STORED = Path(__file__).parent / "stored"
CANDLE = TaskGraph.load(STORED / "graph-format-1.json")


def graph_of(steps, sources=(), task="a task"):
    """Each step is a dict with an id. Its label, support and edges are filled in."""
    steps = [{"label": step["id"].capitalize(), "support": 2} | step for step in steps]
    edges = [
        {"from": other, "to": step["id"], "confidence": 0.9, "agree": 2, "disagree": 1}
        for step in steps
        for other in dict.fromkeys(chain(*step.get("requires", []), step.get("after", [])))
    ]
    return TaskGraph(task=task, steps=steps, edges=edges, sources=sources)


def source_of(id, *steps):
    mentions = [
        {
            "step": step,
            "text": step,
            "quote": f"{id} says {step}",
            "start": 10 * at,
            "end": 10 * at + 5,
        }
        for at, step in enumerate(steps)
    ]
    return {"id": id, "url": f"https://youtu.be/{id}", "used": True, "mentions": mentions}


SEEDS = graph_of(
    [
        {"id": "fill", "label": "Fill the tray with compost"},
        {"id": "soak", "label": "Soak the seeds overnight", "alternatives": ["nick"]},
        {"id": "nick", "label": "Nick the seed coats", "alternatives": ["soak"], "support": 1},
        {"id": "sow", "label": "Sow the seeds", "requires": [["fill", "soak"], ["fill", "nick"]]},
        {"id": "tag", "label": "Write a name tag", "optional": True, "requires": [["sow"]]},
        {"id": "cover", "label": "Put the lid on", "requires": [["sow"]], "after": ["tag"]},
    ],
    [
        source_of("a", "fill", "soak", "sow", "tag", "cover"),
        source_of("b", "nick", "fill", "sow", "cover"),
        source_of("c", "soak", "sow", "fill", "cover"),
    ],
    task="sow sweet peas",
)

TWO_WAYS = graph_of(
    [
        {"id": "boil", "alternatives": ["grind", "press"], "support": 3},
        {"id": "steep", "alternatives": ["grind", "press"], "requires": [["boil"]], "support": 3},
        {"id": "grind", "alternatives": ["boil", "steep"]},
        {"id": "press", "alternatives": ["boil", "steep"], "requires": [["grind"]]},
        {"id": "serve", "requires": [["steep"], ["press"]]},
    ],
    task="make a hot drink",
)

_WARNINGS = [
    {"quote": "never soak them in hot water", "source": "a", "start": 11},
    {"quote": "always use <b>hot</b> water", "source": "c", "start": 2},
]
ANNOTATED = TaskGraph.model_validate(
    SEEDS.model_dump()
    | {
        "steps": [
            step.model_dump()
            | {"section": "Prepare" if at < 3 else "Sow <i>"}
            | {"options": ["peat", "coir"] * (step.id == "fill")}
            | {
                "details": [{"kind": "warning", **_WARNINGS[0], "contradicted_by": _WARNINGS[1]}]
                * (step.id == "soak")
            }
            for at, step in enumerate(SEEDS.steps)
        ],
        "edges": [
            e.model_dump() | {"necessity": "usual", "reason": "It is tidier"} for e in SEEDS.edges
        ],
        "methods": [
            {"id": way, "label": f"{way} first", "steps": ["fill", way, "sow", "tag", "cover"]}
            for way in ("soak", "nick")
        ],
        "supplies": [{"kind": "tool", "name": "tray", "support": 2, "quotes": _WARNINGS[:1]}],
        "draft": ['Add "more" sources.'],
        "notes": ['Add "more" sources.'],
    }
)

ODD_LABELS = [*AWKWARD, "1. *Stir* _well_ `now` [a](b) $$x$$", "direction TB; style a:#f00; \\"]
ODD = graph_of(
    [
        {"id": label, "label": label, "requires": [[ODD_LABELS[at - 1]]] if at else []}
        for at, label in enumerate(ODD_LABELS)
    ],
    [
        {
            "id": "<i>",
            "url": "javascript:alert(1)",
            "used": True,
            "mentions": [{"step": label, "text": label, "quote": label} for label in ODD_LABELS],
        }
    ],
    task="</title><b>",
)


@st.composite
def graphs(draw):
    """With ANDs, ORs and optional steps, on which others come after."""
    steps = []
    for number in range(draw(st.integers(1, 8))):
        needed, skippable = ([s["id"] for s in steps if s["optional"] == o] for o in (False, True))
        terms = st.lists(st.sampled_from(needed), min_size=1, max_size=2, unique=True)
        steps.append(
            {
                "id": f"s{number}",
                "optional": draw(st.integers(0, 3)) == 3,
                "requires": draw(st.lists(terms, max_size=2, unique_by=frozenset))
                if needed
                else [],
                "after": [id for id in skippable if draw(st.booleans())],
            }
        )
    return graph_of(steps, [source_of("a", *(step["id"] for step in steps))])
