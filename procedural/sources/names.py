"""What a file's name says: its format, and for a download its video and language."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from babel import localedata

from procedural.sources.listing import as_unicode

# Each kind in order of preference, among the files of one video.
SUBTITLES, ASS = (".vtt", ".srt", ".sbv"), (".ass", ".ssa")
JSON, XML = (".json3", ".json", ".jsonld"), (".srv3", ".ttml", ".dfxp", ".srv2", ".srv1", ".xml")
CAPTIONS = (*SUBTITLES, *JSON, *XML, *ASS)
TABLES = (".tsv", ".csv", ".xlsx", ".xes")
TEXTS = (".md", ".markdown", ".txt")
PAGES, ARCHIVES = (".html", ".htm"), (".mhtml", ".mht", ".doc")
DOCUMENTS = (".docx", *PAGES, *ARCHIVES, ".pdf")
RECORDS = (".jsonl", ".ndjson")
_AUDIO = (".wav", ".flac", ".m4a", ".mp3", ".opus", ".ogg", ".oga", ".aac", ".aiff", ".amr", ".wma")
MEDIA = (*_AUDIO, ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".3gp", ".mpg", ".wmv")
FORMATS = (*CAPTIONS, *TABLES, *TEXTS, *DOCUMENTS, *RECORDS, *MEDIA)
SUFFIXES = (*FORMATS, *(f"{suffix}.gz" for suffix in FORMATS))

_DOWNLOAD = re.compile(r"(?:(.*) )?\[([\w-]{4,64})\]((?:\.[\w-]{1,24}){0,2})", re.DOTALL)
_YOUTUBE_ID = re.compile(r"(?a)[\w-]{11}")
_LANGUAGE = re.compile(r"([a-z]{2}|eng|fil|yue)(?:[-_][A-Za-z0-9_-]{2,20})?")
# What yt-dlp, Zoom and Whisper put between a recording's name and the extension.
_ROLES = ("info", "live_chat", "transcript", "cc", *(suffix[1:] for suffix in MEDIA))
_ZOOM_VIEW = re.compile(r"(?<=_Recording)(?:_(?:as|avo|gvo|gallery))?_\d{3,4}x\d{3,4}$")


@dataclass(frozen=True)
class Name:
    suffix: str
    stem: str  # Without a language or role.
    role: str = ""
    video: str | None = None
    title: str | None = None

    @property
    def url(self) -> str | None:
        is_youtube = self.video and _YOUTUBE_ID.fullmatch(self.video)
        return f"https://www.youtube.com/watch?v={self.video}" if is_youtube else None


def parse_name(location: str) -> Name:
    path = PurePath(PurePath(as_unicode(location)).name)
    path = PurePath(path.stem) if path.suffix.lower() == ".gz" else path
    suffix, stem = path.suffix.lower(), path.stem
    if suffix in RECORDS:
        return Name(suffix, stem)
    download = _DOWNLOAD.fullmatch(stem)
    # yt-dlp adds a language, so beside one a short id is believed too.
    if download and (is_id(download[2]) or (download[3] and not download[2].isalpha())):
        title, video, roles = download.groups()
        return Name(suffix, stem.removesuffix(roles), roles.rpartition(".")[2], video, title)
    rest, _, role = stem.rpartition(".")
    if rest and (role.lower() in _ROLES or (suffix in CAPTIONS and _is_language(role))):
        return Name(suffix, rest, role)
    return Name(suffix, _ZOOM_VIEW.sub("", stem))


def is_id(text: str) -> bool:
    """Not a person's own remark, as in "Notes [draft]" or "Take [2026]"."""
    has_digits = len(text) > 6 and sum(map(str.isdigit, text)) > 3
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    return bool(_YOUTUBE_ID.fullmatch(text) or (has_digits and not is_date))


def _is_language(role: str) -> bool:
    code = _LANGUAGE.fullmatch(role)
    return bool(code and (len(code[1]) == 3 or code[1] == "iw" or localedata.exists(code[1])))
