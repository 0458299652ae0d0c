"""Word, PDF, HTML, runbooks and schema.org data."""

import io
import json

import docx
import pypdf
import pytest
from graphs import SEEDS
from samples import read

from procedural import InputError, build, export_graph, read_sources, show_progress
from procedural.cli.report import describe_graph
from procedural.export.page import render_page

STEPS = ["Drain the tank", "Add 2 * 1.5 l of oil_mix", "Close the cap"]
A, B, C = STEPS
ITEMS = "".join(f"<li><p>{step}</p></li>" for step in STEPS)
TEXTS = {
    "runbook.md": f"# Oil\n- [Steps](#steps)\n- [Rollback](#rollback)\n## Before you begin\n"
    f"1. A key\n"
    f"2. A can\n## Steps\n### Empty\n1. {A}\n### Fill\n1. {B}\n2. {C}\n## Rollback\n### Quick\n"
    f"1. Undo\n2. Pray",
    "no-heading.md": f"# Oil\n1. {A}\n2. {B}\n3. {C}\n## Troubleshooting\n1. Look\n2. Ask",
    "table.md": f"| No. | Who | What to do |\n|--|--|--|\n| 1 | Al | {A} |\n| 2 | Bo | {B} |\n"
    f"| 3 | Al | {C} |",
    "sop.txt": f"Contents\n1. Purpose\n2. Procedure\n3. Records\n\n1. Purpose\nClean oil.\n\n"
    f"2. Procedure\n"
    f"2.1 {A}\n2.2 {B}\n2.3 {C}\n\n3. Records\n3.1 Keep the log\n3.2 Sign it",
    "point-zero.txt": f"1.0 SCOPE\nAll.\n2.0 PROCEDURE\n2.1 {A}\n2.2 {B}\n2.3 {C}\n3.0 RECORDS\n"
    f"None.",
    "pages.txt": f"Oil manual\n1. {A}\n2. Add 2 * 1.5 l\nAcme  Page 1 of 2\n\fOil manual\n"
    f"of oil_mix\n3. {C}\nPage 2 of 2",
    "wiki.html": "<ol id=breadcrumbs><li>Home<li>Oil</ol><div id=main-content>"
    "<div class='toc-macro'><ol><li>One"
    f"<li>Two</ol></div><h2>Tools</h2><ul><li>Can<li>Rag</ul><h2>Do it</h2><ol>{ITEMS}</ol></div>",
    "table.html": "<table><tr><th>Step<th>Description"
    + "".join(f"<tr><td>{at}<td><p>{step}" for at, step in enumerate(STEPS)),
    "nested.html": f"<ol><li>Purpose<li>Procedure<ol>{ITEMS}</ol><li>Records<ol><li>Log<li>"
    f"Sign</ol></ol>",
    "export.doc": "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=x\n\n--x\n"
    f"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<o=\nl>"
    f"{ITEMS}</ol>\n--x--",
    "recipe.json": json.dumps({"@graph": [{"@type": "Recipe", "recipeInstructions": STEPS}]}),
    "recipe.html": "<ol><li>Like<li>Share</ol><script type='application/ld+json'>"
    + json.dumps({"@type": "HowTo", "step": [{"@type": "HowToStep", "text": s} for s in STEPS]})
    + "</script>",
}


def steps_of(sources):
    [source] = sources
    return [(step.gist, step.explanation) for step in source.steps]


@pytest.mark.parametrize("name", TEXTS)
def test_only_the_procedure_gives_steps(tmp_path, name):
    assert steps_of(read(tmp_path, name, TEXTS[name])) == [(step, None) for step in STEPS]


def test_a_doubt_says_which_list_was_taken(tmp_path, capsys):
    with show_progress():
        read(tmp_path, "a.md", f"## Procedure\n1. {A}\n2. {C}\n## Afterwards\n1. Wash\n2. Rest")
    assert 'under "Procedure", and not those under "Afterwards"' in capsys.readouterr().err


def word_file(*paragraphs):
    document = docx.Document()
    for text, style in paragraphs:
        document.add_paragraph(text, style)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_word_file_gives_its_steps_or_else_its_text(tmp_path):
    things = [("Materials", "Heading 1"), ("Oil", "List Number"), ("Rag", "List Number")]
    listed = word_file(*things, ("Do it", "Heading 1"), *((step, "List Number") for step in STEPS))
    assert [gist for gist, _ in steps_of(read(tmp_path, "a.docx", listed))] == STEPS
    assert read(tmp_path, "a.docx", word_file(("Oil", "Title"), (A, None)))[0].text == f"Oil\n{A}"
    meeting = word_file((f"Ann Lee   0:03\n{A}", None), (f"Bo Ek   0:09\n{C}", None))
    assert [(s.start, s.text) for s in read(tmp_path, "a.docx", meeting)[0].segments] == [
        (3, A),
        (9, C),
    ]
    with pytest.raises(InputError, match="not a whole Word file"):
        read(tmp_path, "a.docx", listed[:2000])


def test_a_printed_page_gives_its_steps_and_a_scan_says_what_it_is(tmp_path, browser):
    page = browser.new_page()
    page.set_content(f"<p>1. {A}<p>2. {B}<p style='break-before: page'>3. {C}")
    foot = "<p style='font-size: 9px'>Acme oil manual, page <span class=pageNumber></span>"
    printed = page.pdf(
        display_header_footer=True,
        header_template="<p>",
        footer_template=foot,
        margin={"bottom": "2cm"},
    )
    assert steps_of(read(tmp_path, "a.pdf", printed)) == [(step, None) for step in STEPS]
    (blank := pypdf.PdfWriter()).add_blank_page(100, 100)
    blank.write(saved := io.BytesIO())
    with pytest.raises(InputError, match="probably a scan"):
        read(tmp_path, "a.pdf", saved.getvalue())


def test_tags_nested_too_deeply_are_refused(tmp_path):
    with pytest.raises(InputError, match="nested"):
        read(tmp_path, "a.html", "<div>" * 5000 + "lost")


@pytest.mark.parametrize(("name", "format"), [("a.json", "howto"), ("a.docx", "docx")])
def test_our_own_guides_are_read_back(tmp_path, name, format):
    [source] = read(tmp_path, name, export_graph(SEEDS, format))
    assert [step.gist.split()[0] for step in source.steps] == [
        "Fill",
        "Soak",
        "Sow",
        "Write",
        "Put",
    ]


def test_files_of_other_kinds_are_listed_but_our_own_are_not(tmp_path, configure):
    (folder := tmp_path / "in").mkdir()
    files = {
        "a.md": TEXTS["table.md"],
        "b.pptx": "",
        "c.doc": "old",
        "graph.html": render_page(SEEDS),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    graph = build(read_sources(folder), task="change oil", settings=configure())
    assert (len(graph.sources), graph.passed_over) == (1, ("b.pptx", "c.doc"))
    assert "b.pptx" in describe_graph(graph, "") and "b.pptx" in render_page(graph)


def test_steps_below_labels_are_still_of_their_procedure(tmp_path):
    text = f"Procedure\nFirst part:\n1. {A}\nSecond part:\n2. {B}\n3. {C}\n"
    text += "Rollback\n1. Undo\n2. Pray"
    assert [gist for gist, _ in steps_of(read(tmp_path, "a.txt", text))] == STEPS
