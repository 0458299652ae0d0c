"""Word and PDF files, through the libraries of the extra `documents`."""

import email
import email.policy
import io
import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from procedural.core.errors import InputError, NotASourceError, first_line
from procedural.core.records import MAX_TRANSCRIPT_CHARACTERS
from procedural.sources import limits

# Word's own list styles, for files that do not tie them to a numbering.
_STYLES = """p[style-name='Title'] => h1:fresh
p[style-name='List Number'] => ol > li:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number 2'] => ul|ol > li > ol > li:fresh
p[style-name='List Bullet 2'] => ul|ol > li > ul > li:fresh
p[style-name^='toc'] => !"""


def word_page(content: bytes, name: str) -> str:
    """A .docx file as HTML, without its pictures."""
    with _explained(name, "Word"):
        import mammoth

        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        unpacked = sum(
            part.file_size for part in parts if part.filename.endswith((".xml", ".rels"))
        )
        limits.check(name, unpacked >> 20, limits.SOURCE_BYTES >> 20, "MiB of text when unpacked")
        options = {"style_map": _STYLES, "include_embedded_style_map": False}
        return str(
            mammoth.convert(io.BytesIO(content), convert_image=lambda _: [], **options).value
        )


def archived_page(content: bytes, name: str) -> str:
    """The HTML in a web archive, which is also what Confluence exports as .doc."""
    message = email.message_from_bytes(content, policy=email.policy.default)
    if (page := message.get_body(["html"])) is None:
        raise NotASourceError(f"{name}: an old Word file, or no web archive. Save it as .docx.")
    with _explained(name, "web archive"):
        return str(page.get_content())


def pdf_text(content: bytes, name: str) -> str:
    """With a form feed between pages."""
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It warns of each flaw that it mends.
    with _explained(name, "PDF"):
        import pypdf

        document = pypdf.PdfReader(io.BytesIO(content))
        if document.is_encrypted and not document.decrypt(""):
            raise InputError(f"{name}: it has a password. Save a copy without one.")
        limits.check(name, len(document.pages), limits.PAGES, "pages")
        pages: list[str] = []
        for page in document.pages:
            pages.append(page.extract_text())
            limits.check(name, sum(map(len, pages)), MAX_TRANSCRIPT_CHARACTERS, "characters")
    if not any(map(str.isalpha, text := "\f".join(pages))):
        raise InputError(
            f"{name}: it has no text, so it is probably a scan. Run OCR on it first, as with"
            " OCRmyPDF."
        )
    return text


@contextmanager
def _explained(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        raise InputError(
            f"{name}: a {kind} file needs the extra `documents`. Install it, as with"
            " `pip install '.[documents]'` in the checkout."
        ) from error
    except Exception as error:  # A damaged file can raise nearly anything.
        problem = f"{name}: not a whole {kind} file ({first_line(error)[:200]}). Save it again."
        raise InputError(problem) from error
