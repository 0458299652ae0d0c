"""The captions of a video, a playlist or a search, which yt-dlp fetches."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from procedural.core import progress, storage
from procedural.core.errors import InputError
from procedural.core.hashing import digest
from procedural.core.settings import Settings
from procedural.sources.names import CAPTIONS, PAGES, SUFFIXES, parse_name

MAX_VIDEOS = 500

_SEARCH = re.compile(r"ytsearch(?:\d*|all):", re.IGNORECASE)
_FINISHED = ".finished"


def fetched(given: str, settings: Settings) -> str:
    """The folder with the input's captions, or the input itself if it names a file."""
    is_web = given.lower().startswith(("http://", "https://"))
    path = urlsplit(given).path.lower() if is_web else ""
    may_be_page = path.endswith(PAGES)
    if not (_SEARCH.match(given) or (is_web and (may_be_page or not path.endswith(SUFFIXES)))):
        return given
    language = re.split("[-_]", settings.language or "en")[0]
    cache = (
        platformdirs.user_cache_dir("procedural")
        if storage.is_url(settings.cache)
        else settings.cache
    )
    folder = Path(storage.absolute(cache), "captions", digest([given, language])[:16])
    if (folder / _FINISHED).exists():
        progress.say(f"Using the captions in {folder}. Remove it to fetch them again.")
        return str(folder)
    cause = _fetch(given, language, folder)
    names = [parse_name(file.name) for file in folder.glob("*")]
    if any(name.suffix in CAPTIONS and name.role != "info" for name in names):
        if cause:
            progress.say(f"Warning: not all of {given} could be fetched. {cause}")
        else:
            (folder / _FINISHED).touch()
        return str(folder)
    if may_be_page or path.endswith("/"):  # Then it may be a document, or a server's folder.
        return given
    raise InputError(f"{given}: no captions were fetched. {cause or f'It has none in {language}.'}")


def _fetch(given: str, language: str, folder: Path) -> str | None:
    """Returns what went wrong.

    yt-dlp's automatic track "en" may be a machine's translation of any other, even a dubbed one.
    Only "en-orig" is what was heard, so it is fetched apart from the tracks that people wrote.
    """
    program = [sys.executable, "-m", "yt_dlp"] if find_spec("yt_dlp") else [shutil.which("yt-dlp")]
    if not program[0]:
        return "Videos need yt-dlp: install it with `pip install yt-dlp`."
    progress.say(f"Fetching the captions of {given}")
    shared = ["--skip-download", "--ignore-errors", "--ignore-no-formats-error", "--quiet"]
    shared += [f"--playlist-items=:{MAX_VIDEOS}", "--no-write-playlist-metafiles"]
    shared += [f"--paths=home:{folder}", "--output=%(title).100B [%(id).64s].%(ext)s"]
    written = [
        "--write-subs",
        "--no-write-auto-subs",
        f"--sub-langs={language}(-.*)?",
        "--write-info-json",
    ]
    heard = ["--write-auto-subs", f"--sub-langs={language}-orig"]
    errors = []
    for tracks in (written, heard):
        command = [*map(str, program), *shared, *tracks, "--", given]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        errors += done.stderr.strip().splitlines()[-1:] if done.returncode else []
    return f"yt-dlp says: {errors[0][:300]}" if errors else None
