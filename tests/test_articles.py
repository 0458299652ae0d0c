import csv
import gzip
import io
import json

import pytest
from toy_models import articles

from procedural import InputError
from procedural.sources.articles import read_procedures
from procedural.sources.decoding import read_text
from procedural.step_model.training.splits import split

CAFE = [("Grind the beans.", "Use a fine setting, if you can."), ("Brew the café.", "")]
ALL_ROWS = [
    ["headline", "title", "text"],
    [
        "\nGrind the beans.,\nBrew the café.\n\n",
        "How to Make Coffee1",
        " Use a fine setting, if you can.;\n,",
    ],
]


@pytest.fixture
def read(tmp_path):
    def written(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_procedures(tmp_path / name, **options)

    return written


def steps_of(procedure):
    return [(step.gist, step.explanation or "") for step in procedure.steps]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(*records):
    return "\n".join(map(json.dumps, records))


def page(*scripts):
    return "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)


def test_each_section_is_a_list_of_its_own(read):
    sections = [{"name": None, "steps": ["a"]}, {"name": "Cold", "steps": [{"gist": "b"}]}]
    records = [{"id": 7, "Title": "Tea", "sections": sections}, {"task": "Jam", "steps": []}]
    found = read("a.JSONL.gz", gzip.compress(lines(*records).encode())).procedures
    assert [(p.id, p.task, p.section, len(p.steps)) for p in found] == [
        ("7#1", "Tea", None, 1),
        ("7#2", "Tea", "Cold", 1),
        ("a:2", "Jam", None, 0),
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "Boil it"}, 'needs "steps" or "sections"'),
        ({"steps": "Boil it"}, "steps"),
        ({"steps": ["a"] * 201}, "201 steps, and the limit is 200"),
        ({"steps": ["a", "b"], "edges": [[0, 1], [1, 0]]}, "cycle"),
        ({"steps": ["a", "b"], "edges": [[0, 2]]}, "not among its 2"),
    ],
)
def test_a_bad_record_costs_no_other(read, record, cause):
    corpus = read("a.jsonl", lines({"steps": ["a"]}, record))
    (problem,) = corpus.problems
    assert len(corpus.procedures) == 1
    assert "a.jsonl, line 2" in problem
    assert cause in problem


def test_labels_give_the_true_order(read):
    labels = [{}, {"ordered": False}, {"edges": [[2, 0], [0, 1]]}, {"edges": [[2, 0]]}]
    found = read("a.jsonl", lines(*({"steps": list("abc")} | label for label in labels)))
    assert [p.precedence()[0].tolist() for p in found.procedures] == [
        [0.5, 1, 1],
        [0.5, 0.5, 0.5],
        [0.5, 1, 0],
        [0.5, 0.5, 0],
    ]


@pytest.mark.parametrize(
    "content",
    [
        table(ALL_ROWS),
        table(ALL_ROWS, delimiter=";", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
        table(ALL_ROWS, delimiter="\t").encode("utf-16"),
        table(
            [["Exported articles"], [], [" Headline", "TITLE", "Text"], ["", "", ""], ALL_ROWS[1]]
        ),
        table(
            [
                ["overview", "headline", "text", "sectionLabel", "title"],
                ["", f"\n{CAFE[0][0]}", f" {CAFE[0][1]};\n", "Steps", "How to Make Coffee1"],
                ["", f"\n{CAFE[1][0]}\n\n", "", "Steps", "How to Make Coffee1"],
                ["Two rows, exported today"],
            ]
        ),
    ],
)
def test_the_public_tables_lose_the_marks_that_leak_the_answer(read, content):
    (procedure,) = read("wikihow.csv", content).procedures
    assert (procedure.task, procedure.section) == ("How to Make Coffee", None)
    assert steps_of(procedure) == CAFE


def test_only_the_number_of_a_method_leaves_a_title(read):
    titles = {
        "Install Windows 71": "Install Windows 7",
        "Install Windows 72": "Install Windows 7",
        "Clean a Rug12": "Clean a Rug",
        "Clean a PS3": "Clean a PS3",
        "Play an Mp3": "Play an Mp3",
        "Pass Level 1": "Pass Level 1",
        "Pass Level 2": "Pass Level 2",
    }
    found = read("a.csv", table([["title", "headline"], *([title, "Go."] for title in titles)]))
    assert [procedure.task for procedure in found.procedures] == list(titles.values())


def test_explanations_that_cannot_be_told_apart_are_left_out(read):
    row = ["Cut.,\nFold.", "Wrap", " Use scissors, Fold it twice"]
    assert steps_of(read("a.csv", table([ALL_ROWS[0], row])).procedures[0]) == [
        ("Cut.", ""),
        ("Fold.", ""),
    ]


def test_goals_carry_their_label(read):
    rows = [
        ["goal", "steps", "ordered?"],
        ["Relax - At Home", "Nap for 1.5 hrs. or so. Read.", "0"],
    ]
    (found,) = read("a.csv", table(rows)).procedures
    assert (found.task, found.section, found.ordered) == ("Relax", "At Home", False)
    assert [step.gist for step in found.steps] == ["Nap for 1.5 hrs. or so.", "Read."]


WHOLE = [{"@type": "HowToStep", "name": "Step 1", "text": " ".join(step)} for step in CAFE]
NAMED = [{"name": gist, "itemListElement": [{"text": more}]} for gist, more in CAFE]
HOW_TO = {"@type": "HowTo", "name": "Coffee", "step": WHOLE}
RECIPE = {"@type": ["Recipe"], "name": "Coffee"}
AS_HTML = (
    "<p>Grind the <b>beans</b>. Use a fine setting, if you can.</p><p>Brew the caf&eacute;.</p>"
)


@pytest.mark.parametrize(
    "content",
    [
        page("{broken", json.dumps(RECIPE | {"recipeInstructions": "x"}), json.dumps(HOW_TO)),
        page(json.dumps({"@graph": [{"@type": "WebPage"}, HOW_TO | {"step": NAMED}]})),
        page(json.dumps(HOW_TO | {"step": {"@type": "HowToSection", "itemListElement": WHOLE}})),
        page(json.dumps([RECIPE | {"recipeInstructions": AS_HTML}])),
        '<div itemscope itemtype="https://schema.org/Recipe"><h1 itemprop="name">Coffee</h1>'
        + "".join(f'<p itemprop="recipeInstructions">{" ".join(step)}</p>' for step in CAFE),
    ],
)
def test_a_saved_page_gives_its_steps_once(read, content):
    (procedure,) = read("coffee.html", content).procedures
    assert (procedure.id, procedure.task, steps_of(procedure)) == ("coffee", "Coffee", CAFE)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", "\n", "no step lists"),
        ("a.jsonl.gz", gzip.compress(b'{"steps": []}')[:-9], "not a whole gzip file"),
        ("a.csv", "name,age\nx,1", "no header"),
        ("a.csv", 'title,headline\n\nTea,"Boil', "line 3: not a whole row"),
        ("a.csv", "title,headline\nTea,Boil, then pour", "line 2: not a whole row"),
        ("a.html", "", "no schema.org"),
        ("a.html", page("[" * 5000 + "]" * 5000), "nested too deeply"),
        ("a.pdf", "x", "not a format"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_the_limit_on_size_is_of_the_unpacked_file(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b" " * (2 << 20)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(tmp_path / "a.gz", 1 << 20)


def test_the_methods_of_an_article_stay_in_one_split():
    firsts = articles()
    seconds = [p.model_copy(update={"task": p.task.upper(), "section": "Quickly"}) for p in firsts]
    splits = split(firsts + seconds)
    topics = [{p.topic for p in lists} for lists in vars(splits).values()]
    assert list(map(len, topics)) == [32, 4, 4]
    assert len(set().union(*topics)) == 40
    assert splits == split((firsts + seconds)[::-1])


def test_a_task_in_the_validation_data_is_not_trained_on():
    splits = split(articles(), articles()[:5])
    assert (len(splits.train), len(splits.validation), splits.test) == (35, 5, [])
