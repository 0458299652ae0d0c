"""All that the stages know of English: stems, clauses, opposites, warnings and amounts."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

import snowballstemmer

from procedural.core.languages import UNSPACED

# "Don't forget to stir" and "don't stir too hard" both say to stir.
NEGATOR = (
    r"\b(?:never|avoid|(?:do|should|must)(?:n['’]?t| not)|(?:careful|sure|try) not to)\b"
    r"(?! (?:ever )?(?:forget|worry|be afraid|be shy|hesitate"
    r"|know|think|have|need|mind|see|like|care|really|even|get me)\b)"
)
_WARNING = re.compile(rf"\W*(?:(?:be|make|you|but|please) )?{NEGATOR}", re.IGNORECASE)
_NEGATION = re.compile(
    rf"{NEGATOR}(?: +(?!(?:but|so|just|instead|then|now|until|because)\b)[\w'’-]+){{1,6}}",
    re.IGNORECASE,
)
_OVERDOING = re.compile(r"\b(?:too|over\w+|yet|all the way|completely|fully)\b", re.IGNORECASE)
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_ARTICLES = ("a", "an", "the")  # No longer list: "on", "off" and "up" are what steps differ in.
_ONLY_ENGLISH, _ENGLISH_SHARE = {"the", "and", "with", "it", "you", "your", "that", "this"}, 0.06
_POLES = (
    ({"on", "onto"}, {"off"}),
    ({"in", "into", "inside"}, {"out", "outside"}),
    ({"up"}, {"down"}),
    ({"open"}, {"close", "shut"}),
    ({"start"}, {"stop"}),
    ({"left"}, {"right"}),
)
OPPOSITES = (
    ("tighten", "loosen"),
    ("raise lift", "lower"),
    ("add attach insert install mount", "remove detach"),
    ("fill", "empty drain"),
    ("heat warm", "cool chill"),
    ("freeze", "thaw"),
    ("wet", "dry"),
    ("inflate", "deflate"),
    ("increase", "decrease reduce"),
    ("push", "pull"),
    ("enable", "disable"),
    ("enter", "leave exit"),
    ("approve accept", "reject decline deny"),
    ("send", "receive"),
    ("buy", "sell"),
    ("create", "delete cancel"),
)
_IRREGULAR_VERBS = """beat/beaten bend/bent bind/bound blow/blew/blown break/broke/broken
bring/brought build/built buy/bought catch/caught choose/chose/chosen cut/cut dig/dug
draw/drew/drawn drink/drank drive/drove/driven eat/ate/eaten feed/fed find/found fly/flew/flown
freeze/froze/frozen get/got/gotten give/gave/given go/went/gone grind/ground hang/hung hold/held
keep/kept lay/laid leave/left let/let light/lit make/made pay/paid put/put read/read ride/rode
run/ran sell/sold send/sent set/set shake/shook/shaken shut/shut sit/sat slide/slid sow/sown
spin/spun split/split spread/spread stand/stood stick/stuck strike/struck sweep/swept
take/took/taken tear/tore/torn tell/told throw/threw/thrown wear/wore write/wrote/written"""
IRREGULAR_PAST = {
    past: forms.split("/")[0] for forms in _IRREGULAR_VERBS.split() for past in forms.split("/")[1:]
}
# What an encoder compares a line with, to tell the one from the other.
INSTRUCTIONS = (
    "now take it and put it in",
    "then you want to add some more and turn it over",
    "next cut it and pull it off",
    "make sure you press it down and let it sit",
    "go around and place it on top",
)
SMALL_TALK = (
    "hey guys welcome back to my channel",
    "thanks for watching, like and subscribe",
    "today I'm going to show you how to do this",
    "my name is John and I am here with my friend",
    "that looks really good, it's amazing",
    "I think that is a great product and I love it",
)
_UNDOING = ("un", "dis")
_OPENS_CLAUSE = re.compile(
    r"(?:(?:and|so|but) (?:then|now|next|once|after|finally|if|when|i|we|you|this|that|it)|now|okay"
    r"|ok|alright|all right|next|then|once|after that|first|finally|but"
    r"|so(?! (?:that|much|many|far|on|good)\b))\b",
    re.IGNORECASE,
)
_MAY_OPEN_CLAUSE = re.compile(
    r"(?:i|we|(?:you|it|that|there|they|here|let)['’]\w+|(?:this|these|here|there) (?:is|are|will)"
    r"|you (?:can|want|wanna|just|need|will|should|do|don't|take|have|could|may|might|also|always)"
    r"|make sure|be (?:sure|careful)|don't|never|if|when|and|what (?:i|we|you))\b",
    re.IGNORECASE,
)
_NEVER_LAST = re.compile(
    r"an?|the|and|or|but|so|then|now|that|which|what|where|when|while|if|because|as|until|once|to|of"
    r"|after|before|like|for|with|at|from|by|is|are|was|i|we|you|i'm|we're|you're|it's|that's|going"
    r"|gonna|want|my|your|our|just|very|all|how|why|sure|okay|ok|alright|next|first|can|will|don't",
    re.IGNORECASE,
)
_NUMBER = (
    r"(?:\d{1,6}(?:[.,/]\d{1,3})?|[½¼¾⅓⅔]|\b(?:one|two|three|four|five|six|seven|eight|nine|ten"
    r"|twelve|fifteen|twenty|thirty|forty|fifty|sixty|hundred|half|quarter|couple|few))"
    r"(?:[ -](?:and a half|of an?|of|an?|more|full|whole|heaped|heaping|level))?[ -]?"
)
_MEASURE = (
    r"cup|tablespoon|teaspoon|spoonful|spoon|tbsp|tsp|ounce|oz|pound|lb|gram|kilo|kg|g|ml|cl"
    r"|millilit(?:er|re)|lit(?:er|re)|gallon|quart|pint|shot|part|drop|pinch|inch|foot|feet|mm|cm"
    r"|(?:centi|milli)?met(?:er|re)|degree|percent|psi|nm|turn|time"
)
_REMARKS = {
    "amount": rf"{_NUMBER}(?:(?:{_MEASURE})(?:e?s)?\b|°|%)"
    r"|\b(?:a|an) (?:cup|tablespoon|teaspoon|ounce|pinch|shot|gallon|inch)\b",
    "time": rf"{_NUMBER}(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month)s?\b"
    r"|\bovernight\b|\b(?:for|about) an? (?:minute|hour|day|week|month)\b",
    # Who says "I don't" tells of themselves.
    "warning": rf"(?<!\bI )(?<!\bwe )(?<!\bthey )(?<!\bif you )"
    r"(?<!\b(?:ve|is|ll) )(?<!\b(?:was|had|ave) )"
    rf"(?:{NEGATOR}|\bbe (?:very |really )?careful\b|(?:^|(?<=[,;] )|(?<=\byou ))always\b)"
    r"(?: +[\w'’-]+){1,3}",
    "optional": r"\boptional(?:ly)?\b|\bif (?:you (?:like|want|wish|prefer)|desired)\b(?! to)",
    "repeat": r"\brepeat(?:ed|ing)?\b|\b(?:do|doing) (?:it|this|that) again\b",
}
_REMARK_FINDERS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _REMARKS.items()}
_NOT_OF_THE_TASK = re.compile(
    r"[$£€]|\b(?:dollars?|bucks|cents|costs?|price|subscribe|for watching|comments?|channel)\b",
    re.IGNORECASE,
)


def words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word not in _ARTICLES]


def is_plainly_english(text: str) -> bool:
    said = _WORD.findall(text.casefold())
    return sum(word in _ONLY_ENGLISH for word in said) >= _ENGLISH_SHARE * len(said)


def stems(text: str) -> list[str]:
    return [_stem(word) for word in words(text)]


def verb(step: str) -> str:
    """The stem of a step's first word, since steps are imperatives."""
    return next(iter(stems(step)), "")


def things(step: str) -> list[str]:
    """The stems of the words after a step's verb, but for those that only link them."""
    # It takes seconds to load, which a question by id or label is spared.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return [_stem(word) for word in words(step)[1:] if word not in ENGLISH_STOP_WORDS]


def keywords(step: str) -> list[str]:
    return [verb(step), *things(step)]


def is_vague(step: str, task: str) -> bool:
    """Whether a step says no more than the task's title does, as "Prepare the tree" for a tree."""
    title = set(keywords(task))
    return title.issuperset(things(step)) and verb(step) in {*title, _stem("prepare")}


def base_forms(texts: Iterable[str]) -> dict[str, str]:
    """For each word in -ed, the texts' shortest word of that stem, if it is another."""
    said = sorted({word for text in texts for word in words(text)}, key=lambda w: (-len(w), w))
    plain = {
        _stem(word): word
        for word in said
        if not word.endswith(("ed", "ing", "s", "ly", "er", "ion"))
    }
    return {w: plain[_stem(w)] for w in said if w.endswith("ed") and _stem(w) in plain}


def clause_start(last_word: str, text: str, at: int) -> float:
    """A score for a new clause at this place of unpunctuated speech. Above 0 it is likely."""
    if _NEVER_LAST.fullmatch(last_word):
        return -6
    return 3 if _OPENS_CLAUSE.match(text, at) else 1.5 if _MAY_OPEN_CLAUSE.match(text, at) else -3


def remarks_in(line: str) -> dict[str, str]:
    """For each kind of remark in a line, such as "amount", the words that make it one."""
    if _NOT_OF_THE_TASK.search(line):
        return {}
    return {kind: m[0] for kind, finder in _REMARK_FINDERS.items() if (m := finder.search(line))}


def is_warning(line: str) -> bool:
    """Whether a line says what not to do."""
    return bool(_WARNING.match(line))


def negations(text: str) -> list[tuple[int, int]]:
    """The spans that say not to do something at all."""
    return [match.span() for match in _NEGATION.finditer(text) if not _OVERDOING.search(match[0])]


def directions(step: str, verbs: Collection[str]) -> dict[str, int]:
    """The way, 1 or -1, that a step points on each axis that it names. Opposites differ on one."""
    said, action = set(words(step)), verb(step)
    ways = {min(plus): bool(said & plus) - bool(said & minus) for plus, minus in _POLES}
    undone = (action.removeprefix(start) for start in _UNDOING if action.startswith(start))
    for other in undone:
        if other in verbs:
            ways[f"to {other}"] = -1
    if any(start + action in verbs for start in _UNDOING):
        ways[f"to {action}"] = 1
    return {axis: way for axis, way in ways.items() if way}


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # One is not thread-safe.
