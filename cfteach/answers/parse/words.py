"""Tokenizing answers in words: rejecting hedges, and finding the options that they name."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from cfteach.answers.capture import SET_KEY
from cfteach.answers.parse.lexicon import FILLERS, Lexicon
from cfteach.answers.parse.typography import normalize_typography
from cfteach.answers.text import TrackedText

HEDGE_PATTERN = re.compile(
    r"\bor\b(?! (?:more|less|above|below)\W*$)"
    r"|\b(?:either|neither|may ?be|perhaps|possibly|probably|might|partly|sometimes|depends)\b"
    r"|\b(?:not sure|unsure|no idea|do(?:n'?t| not) know|idk|dunno|wait|actually|if not)\b"
    r"|[±?]|\+/-"
)
REASON_CLAUSE_PATTERN = re.compile(
    r"(?<=\S)\s+\(?(?:because|since|(?<!much )as(?! well| much| an? )|where)\s(?![^\0]*\bor\b)"
)
TOKEN = re.compile(
    r"(?:(?<![\w)])-)?\d+(?:\.\d+)?"  # a number
    r"|[^\W\d_]\d+|[^\W\d_]+(?:'[a-z]+)?"  # a word
    r"|[,.;:()\n]|\s-\s"  # a stop between clauses
    r"|[≤≥≠%]|(?<![-=])[<>](?==| ?\d)|[!~](?=[\w=])"  # a sign that changes the meaning
)
NEGATIONS = {"not", "non", "never", "isn't", "isnt", "aren't", "except", "without"}
COMPARISONS = (
    "than",
    "rather than",
    "instead of",
)  # what follows is the option that was not chosen
MIN_ABBREVIATION_LENGTH = 4  # letters that an abbreviation must keep, as in "util"


class Word(NamedTuple):
    """A token of an answer, or a phrase that names an option."""

    text: str
    start: int
    key: Hashable = None  # the option that it names
    is_filler: bool = False

    @property
    def is_separator(self) -> bool:
        return self.text.strip() in ",.;:()-"

    @property
    def is_unknown(self) -> bool:
        """Whether this is no option, separator or filler, and so could change the meaning."""
        return self.key is None and not self.is_separator and not self.is_filler


def format_word(value: Any) -> str:
    """Format a JSON scalar so that 1, 1.0 and "1" are equal."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def split_words(text: TrackedText) -> list[Word]:
    matches = TOKEN.finditer(text.string)
    return [Word(re.sub(r"(?<=\d)\.0+$", "", match[0]), match.start()) for match in matches]


@lru_cache(maxsize=4096)
def _split_phrase(name: str) -> tuple[str, ...]:
    return tuple(word.text for word in split_words(normalize_typography(name)))


class Vocabulary:
    """A lookup from phrases to the options that they name."""

    def __init__(self, options: Mapping[Any, Iterable[Any]], lexicon: Lexicon) -> None:
        self.fillers = FILLERS | lexicon.fillers | {"x", "y"} | (lexicon.names - NEGATIONS)
        phrases = [phrase for phrase in (*lexicon.fillers, *COMPARISONS) if " " in phrase]
        self.phrases: dict[tuple[str, ...], Hashable] = {tuple(p.split()): None for p in phrases}
        for key, synonyms in options.items():
            for name in (*synonyms, key):
                self.phrases[_split_phrase(format_word(name))] = key
        for word, meaning in lexicon.synonyms.items():
            if len(meaning) > 1 and (meaning,) in self.phrases:  # a symbol is no option's letter
                self.phrases.setdefault(tuple(word.split()), self.phrases[meaning,])
        self.max_phrase_length = max(map(len, self.phrases))

    def scan_words(self, text: TrackedText) -> Iterator[Word]:
        """Yield the words of `text`, merging the longest known phrase at each position."""
        words = split_words(text)
        while words:
            lookahead = tuple(word.text for word in words[: self.max_phrase_length])
            phrase_length = next(
                (n for n in range(len(lookahead), 0, -1) if lookahead[:n] in self.phrases), 0
            )
            phrase = " ".join(lookahead[: phrase_length or 1])
            key = (
                self.phrases[lookahead[:phrase_length]]
                if phrase_length
                else self.resolve_abbreviation(phrase)
            )
            yield Word(phrase, words[0].start, key, phrase in self.fillers)
            del words[: phrase_length or 1]

    def resolve_abbreviation(self, word: str) -> Hashable:
        """Return the only option with a one-word name that starts with `word`, or None."""
        if len(word) < MIN_ABBREVIATION_LENGTH or word in self.fillers:
            return None
        keys = {k for name, k in self.phrases.items() if not name[1:] and name[0].startswith(word)}
        return keys.pop() if len(keys) == 1 else None

    def scan_list(self, text: TrackedText) -> list[Word]:
        """Return the words of a list of options, with a run such as "bac" split into letters."""
        words = []
        for word in self.scan_words(text):
            letters = [Word(c, word.start, self.phrases.get((c,))) for c in word.text]
            is_prose = word.is_filler and not text.original[text.offsets[word.start]].isupper()
            is_run = word.key is None and not is_prose and all(c.key is not None for c in letters)
            words += letters if is_run else [word]
        return words


def reject_unknown_words(words: list[Word], text: TrackedText, advice: str) -> None:
    """Raise `UnreadableError` unless `words` has an option and no unknown word."""
    for word in words:
        if word.is_unknown:
            raise text.make_error(advice, word.start)
    if all(word.key is None for word in words):
        raise text.make_error(advice, 0)


def reject_hedged_answer(typed: str) -> TrackedText:
    """Return `typed` normalized and without a trailing reason. Raise on a hedge."""
    text = normalize_typography(typed)
    if reason := REASON_CLAUSE_PATTERN.search(text.string):
        text = text[: reason.start()]
    if hedge := HEDGE_PATTERN.search(text.string):
        raise text.make_error("Give just one answer.", hedge.start())
    return text


def iter_leaf_texts(data: Any) -> Iterator[str]:
    """Yield the keys and values of captured `data` as text, in order, skipping None."""
    if isinstance(data, dict):
        data = [item for pair in data.items() if pair[1] is not None for item in pair]
    if isinstance(data, list):
        for item in data:
            yield from iter_leaf_texts(item)
    elif data is not None and data != SET_KEY:
        yield format_word(data)
