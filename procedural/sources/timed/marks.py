"""What captions hold besides speech: sounds, songs and the names of speakers."""

import re
from collections.abc import Iterable, Sequence

_NOISES = (
    "music|applau|laugh|chuckl|giggl|cheer|sigh|cough|gasp|groan|inaudible|indistinct|silence"
    "|noise|crosstalk|beep|whirr|sizzl|clatter|clears throat|speak(?:s|ing) "
)
_SOUND = re.compile(
    r"\[[^\[\]\d]{0,80}\]:?|【[^【】\d]{0,20}】|[♪♫][^♪♫]{0,200}[♪♫]|[♪♫🎵🎶]"
    rf"|\((?=[^()]{{0,40}}?\b(?:{_NOISES}))[^()\d]{{1,60}}\)|\*(?:{_NOISES})\w*\*",
    re.IGNORECASE,
)
# A lone note is not among them, since it may open a song that goes on in the next line.
_FIRST_SOUNDS = re.compile(rf"^(?:(?![♪♫])(?:{_SOUND.pattern})\s*)+", re.IGNORECASE)
_TURN = re.compile(r"^[-–—]\s*(?![\d\s-])|^[-–—] (?=\d)|(?:^|(?<=\s))>{2,3}")
# In capitals before a colon, these are said or shown, and are no one's name.
_HEADING = r"(?!(?i:step|tip|note|warning|caution|danger|important|optional|first|next|then)\b)"
_CERTAIN = rf"(?i:\[?speaker[ _]?\w{{1,3}}(?:\]:?|:))|{_HEADING}[A-Z][A-Z.' ]{{1,24}}:(?=\s|$)"
_NAMED = re.compile(rf"{_HEADING}([^\W\d][^:!?]{{0,60}}):\s")
_NAMED_SHARE = 0.6


def speaker_pattern(openings: Sequence[str]) -> re.Pattern[str]:
    """A meeting's captions open nearly every cue with a name. Elsewhere a colon is speech."""
    names = [found[1] for line in openings if (found := _NAMED.match(_from_the_name(line)))]
    few = len(set(names)) <= len(names) / 2
    like_people = len(names) > 1 and all(map(_is_full_name, names))
    if names and len(names) >= _NAMED_SHARE * len(openings) and (few or like_people):
        return re.compile(f"^(?:{_CERTAIN}|{_NAMED.pattern})")
    return re.compile(f"^(?:{_CERTAIN})")


def _from_the_name(line: str) -> str:
    """Without the dash of a new turn or the sounds, which can stand before a speaker's name."""
    return _TURN.sub("", _FIRST_SOUNDS.sub("", _TURN.sub("", line).strip())).strip()


def _is_full_name(name: str) -> bool:
    """Such as "Ann de Wit (she/her)" or "IT Desk - Head Office"."""
    words = re.findall(r"[^\W\d]+", name.partition("(")[0])
    return len(words) > 1 and words[0][0].isupper() and words[-1][0].isupper()


def spoken(lines: Iterable[str], speaker: re.Pattern[str]) -> str:
    said = " ".join(speaker.sub("", _from_the_name(line)) for line in lines)
    return " ".join(_SOUND.sub(" ", said).split())
