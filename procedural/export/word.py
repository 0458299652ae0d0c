"""The guide as a Word file, in Word's own styles, so that a writer can go on with it."""

import io

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.shared import RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from procedural.export.handout import Entry, Handout, Route, Said
from procedural.export.text import is_right_to_left, one_line

_STEP, _BELOW_STEP = "List Number", "List Bullet 2"
_LINK, _WARNING = RGBColor(0x1A, 0x5F, 0xB4), RGBColor(0xA3, 0x3C, 0x00)
_TITLE_CHARACTERS = 255  # The most that a document's properties hold.


def word(handout: Handout) -> bytes:
    document = docx.Document()
    about = document.core_properties
    about.title = one_line(handout.graph.task)[:_TITLE_CHARACTERS]
    about.author = about.comments = ""
    _paragraph(document, handout.graph.task, "Title")
    for note in filter(None, [handout.draft, handout.others]):
        _paragraph(document, note)
    for route in handout.routes:
        if handout.has_choice:
            _paragraph(document, f"Method: {route.method.label}", "Heading 1")
        _route(document, route, f"Heading {1 + handout.has_choice}")
    document.save(written := io.BytesIO())
    return written.getvalue()


def _route(document: Document, route: Route, heading: str) -> None:
    if route.needs:
        _paragraph(document, "What you need", heading)
    for kind, supplies in route.needs.items():
        _paragraph(document, f"{kind}: {', '.join(s.name for s in supplies)}", "List Bullet")
    _paragraph(document, route.start)
    numbering = _new_numbering(document)
    for section, entries in route.sections:
        if section:
            _paragraph(document, section, heading)
        for entry in entries:
            _entry(document, entry, numbering)


def _entry(document: Document, entry: Entry, numbering: int) -> None:
    line = _paragraph(document, entry.step.label, _STEP)
    for run in line.runs:
        run.bold = True
    line._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = numbering
    line.paragraph_format.keep_with_next = bool(entry.notes)
    if entry.remarks:
        _run(line, f" ({', '.join(entry.remarks)})").italic = True
    if order := f"{entry.order} {entry.freedom}".strip():
        _paragraph(document, order, _BELOW_STEP)
    for kind, said, against in entry.notes:
        note = _paragraph(document, f"{kind.title()}: ", _BELOW_STEP)
        note.runs[0].bold = True
        note.runs[0].font.color.rgb = _WARNING if kind == "warning" else None
        _quote(note, said)
        if against:
            _run(note, " Another source disagrees: ").bold = True
            _quote(note, against)
    if entry.quote:
        _quote(document.add_paragraph(style=_BELOW_STEP), entry.quote)


def _quote(paragraph: Paragraph, said: Said) -> None:
    if said.place is None:
        _run(paragraph, said.words)
        return
    _run(paragraph, f"“{said.words}”")
    _run(paragraph, " (")
    place = _run(paragraph, said.place)
    if said.link:  # python-docx reads links, but cannot make one.
        place.font.color.rgb, place.underline = _LINK, True
        target = paragraph.part.relate_to(one_line(said.link), RELATIONSHIP_TYPE.HYPERLINK, True)
        paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("r:id"): target}))
        link.append(place._r)
    _run(paragraph, ")")


def _new_numbering(document: Document) -> int:
    """Each method counts from 1."""
    lists = document.part.numbering_part.element
    shared = lists.num_having_numId(document.styles[_STEP].element.pPr.numPr.numId.val)
    own = lists.add_num(shared.abstractNumId.val)
    own.add_lvlOverride(0).add_startOverride(1)
    return int(own.numId)


def _paragraph(document: Document, text: str, style: str | None = None) -> Paragraph:
    paragraph = document.add_paragraph(style=style)
    if is_right_to_left(text):
        paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
    _run(paragraph, text)
    return paragraph


def _run(paragraph: Paragraph, text: str) -> Run:
    run = paragraph.add_run(one_line(text))
    run.font.rtl = is_right_to_left(text) or None
    return run
