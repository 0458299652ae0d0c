"""Languages, by code or by name."""

from babel import Locale, UnknownLocaleError

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no space between words.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"


def language_code(given: str) -> str:
    """A code such as de or pt-BR, from that or from an English name such as German."""
    wanted = given.strip().casefold()
    for code, english in Locale("en").languages.items():
        if wanted == english.casefold():
            return str(code).replace("_", "-")
    try:
        locale = Locale.parse(given.strip().replace("_", "-"), sep="-")
    except (ValueError, UnknownLocaleError) as error:
        raise ValueError(f"unknown language {given!r}. Give a code such as de or pt-BR") from error
    return str(locale).replace("_", "-")


def language_name(code: str) -> str:
    """In English."""
    names = Locale("en").languages
    return str(names.get(code.replace("-", "_")) or names.get(code.partition("-")[0]) or code)


def is_english(code: str) -> bool:
    return code.partition("-")[0] == "en"
