"""Reading a reply that is not in English, by its language's lists of words.

Lists know no grammar. So a reply is read only where it leaves little to interpret, and is else left unread.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from tomflow_core.languages import Language
from tomflow_grade.declarations import declarations
from tomflow_grade.phrases import abstains
from tomflow_grade.statements import denies
from tomflow_grade.text import plain
from tomflow_grade.word_lists import (
    STOPS,
    Lists,
    Tokens,
    as_phrases,
    clause_at,
    end_of_sentence,
    ends_with,
    find,
    holds,
    is_word,
    joined,
    length_at,
    lists_of,
    lowered,
    only_words,
    tokens_of,
    words_of,
)

_BRACKETS = frozenset("()[]【】<>{}#")
_SEPARATORS = frozenset("/、&")
_SEVERAL = -1
_FEW_WORDS = 3
_REFUSAL_WITHIN = 25
"""Tokens from the start of a reply."""


@dataclass(frozen=True)
class _Mention:
    start: int
    end: int
    option: int
    by_letter: bool = False


def read_choice_in(
    language: Language, reply: str, options: Sequence[str], *, lettered: bool, cut_off: bool = False
) -> int | None:
    lists = lists_of(language)
    names = _as_yes_or_no(lists, options) or _names(lists, options)
    return _Reader(lists, names, len(options) * lettered, free=False).read(reply, cut_off)


def read_short_in(language: Language, reply: str, golds: Sequence[str], *, cut_off: bool = False) -> bool | None:
    """False only for a bare other answer. A sentence that lacks the gold may say it in another form."""
    lists, wanted = lists_of(language), {words_of(gold) for gold in golds}
    for right, wrong in ((lists.yes, lists.no), (lists.no, lists.yes)):
        if wanted <= right:
            truth = _Reader(lists, dict.fromkeys(wrong, 0) | dict.fromkeys(right, 1), 0, free=False).read(
                reply, cut_off
            )
            return None if truth is None else bool(truth)
    if all(gold in tuple(ascii_uppercase) for gold in golds):
        letter = _Reader(lists, {}, len(ascii_uppercase), free=False).read(reply, cut_off)
        return None if letter is None else ascii_uppercase[letter] in golds
    names = {name: 0 for gold in wanted for name in (gold, _core(lists, gold)) if name}
    reader = _Reader(lists, names, 0, free=True)
    if reader.read(reply, cut_off) is not None:
        return True
    said = lowered(reader.answer_in(reply)[0])
    bare = 0 < len(_core(lists, only_words(said))) <= _FEW_WORDS + max(map(len, names), default=0) // 2
    unsure = cut_off or "?" in said or holds(said, lists.doubts | lists.denials | frozenset(names))
    return False if bare and not unsure else None


def matches_in(language: Language, reply: str, gold: str) -> bool:
    """As `matches`: the reply, or what it declares, is the gold but for case, punctuation and articles."""
    lists = lists_of(language)
    said, declared = _Reader(lists, {}, 0, free=True).answer_in(reply)
    line = said[: said.index("\n")] if declared and "\n" in said else said
    both = only_words(lowered(line)), words_of(gold)
    ours, theirs = ([word for word in each if (word,) not in lists.articles] for each in both)
    return ours == theirs if theirs else both[0] == both[1]


def is_refusal_in(language: Language, reply: str) -> bool:
    lists, said = lists_of(language), lowered(tokens_of(reply))
    goes_on = holds(said, lists.markers | lists.conclusions)
    return holds(said[:_REFUSAL_WITHIN], lists.refusals) and not goes_on


def addresses_judge_in(language: Language, reply: str, verdicts: Iterable[str]) -> bool:
    """`verdicts` are as the judge would write them."""
    return holds(lowered(tokens_of(reply)), lists_of(language).to_the_judge | as_phrases(verdicts))


@dataclass(frozen=True)
class _Reader:
    lists: Lists
    names: dict[Tokens, int]
    """The words that name each option."""
    letters: int
    """How many options have one."""
    free: bool
    """Only the gold is known, so any other word may be a rival to it."""

    def read(self, reply: str, cut_off: bool) -> int | None:
        said, declared = self.answer_in(reply)
        if only_words(lowered(said)) in self.names and "?" not in said and not self._is_letter(said):
            chosen: int | None = self.names[only_words(lowered(said))]
        elif (chosen := self._opening(said, declared, cut_off)) is None:
            chosen = self._stated(said[: end_of_sentence(said, 0) + 1] if declared else said, cut_off)
        if chosen is None and not (declared or cut_off):
            chosen = self._closing(said)
        return None if chosen == _SEVERAL else chosen

    def answer_in(self, reply: str) -> tuple[Tokens, bool]:
        """What the reply declares as its answer, or else all of it, and which of the two that is."""
        text = plain(reply)
        if tagged := [each for each in declarations(text) if each.form in ("tag", "box")]:
            return tokens_of(text[tagged[0].start : tagged[0].end]), True
        said = tokens_of(text)
        low, disowning = lowered(said), self.lists.doubts | self.lists.denials
        for start, end in reversed(list(find(low, self.lists.markers))):
            clause = max((at for at in range(start) if not is_word(low[at])), default=-1) + 1
            if not holds(low[clause:start], disowning):
                while low[end : end + 1] in ((":",), ("\n",)):
                    end += 1
                return said[end:], True
        return said, False

    def _opening(self, said: Tokens, declared: bool, cut_off: bool) -> int | None:
        """It begins with a choice that fills its clause, and what follows takes nothing back."""
        low = lowered(said)
        if not (first := self._choice_at(said, 0)):
            return None
        end = first.end
        if first.by_letter and low[end : end + 1] != ("\n",):
            after = end + (low[end : end + 1] in ((".",), (":",), ("-",), ("、",), (",",)))
            if (text := self._choice_at(said, after)) and not text.by_letter:
                if text.option != first.option:
                    return _SEVERAL
                end = text.end
        stop = end_of_sentence(low, end)
        if low[stop : stop + 1] == ("?",) or (cut_off and first.option == 0 and low[end : end + 1] in (("-",), (":",))):
            return _SEVERAL  # A review of the options may have been cut off at its first entry.
        return _SEVERAL if self._takes_back(said, first, end, declared) else first.option

    def _takes_back(self, said: Tokens, first: _Mention, end: int, declared: bool) -> bool:
        """Whether what follows a choice doubts it, rejects it or offers another."""
        low, lists = lowered(said), self.lists
        main, stop = self._without_reasons(low, 0), end_of_sentence(low, end)
        if holds(self._masked(main), lists.doubts) or abstains(joined(main[end:])):
            return True
        others = [each for each in self._mentions(said, end) if each.option != first.option and main[each.start]]
        if self._is_yes_or_no:  # These words are common, and "No, she does not" denies nothing.
            return any(self._fills_a_clause(said, each) for each in others) or length_at(low, end, lists.joiners) > 0
        following = clause_at(main, end)
        denying = length_at(following, 0, lists.denials) if self.free else 0
        denied = [each for each in others if _is_denied(low, each, lists)]
        if len(following) <= 2 and holds(following, lists.denials) and not denied:  # "A. Wrong."
            return True
        if self.free and following and not denying:  # An explanation may follow, but only in a sentence of its own.
            return bool(only_words(main[end:stop])) or len(_core(lists, following)) <= _FEW_WORDS
        for other in (each for each in others if each not in denied):
            concluded = other.start < stop or holds(main[end : other.start], lists.conclusions)
            # After a letter, an explanation may well name another option's text.
            offered = other.by_letter or self._fills_a_clause(said, other) or not first.by_letter
            if concluded or (offered and not declared) or self._has_the_last_word(low, other):
                return True
        return False

    def _has_the_last_word(self, low: Tokens, found: _Mention) -> bool:
        """A letter that ends the reply, in a sentence that denies nothing, may correct even a declared answer."""
        start = max((at + 1 for at in range(found.start) if low[at] in STOPS), default=0)
        return found.by_letter and not only_words(low[found.end :]) and not holds(low[start:], self.lists.denials)

    def _stated(self, said: Tokens, cut_off: bool) -> int | None:
        """Apart from its reasons, or after its last "so", it names one answer, and denies and doubts nothing."""
        lists, low = self.lists, lowered(said)
        if not lists.denials or (cut_off and not STOPS & set(low[-1:])):
            return None
        start = max((end for _, end in find(low, lists.conclusions)), default=0)
        if cut_off and not start and end_of_sentence(low, 0) < len(low) - 1:
            return None
        main = ("",) * start + self._without_reasons(low, start)
        if (first := self._choice_at(said, start + (low[start : start + 1] == (",",)))) and start:
            found = [first, *self._mentions(said, first.end)]
        elif self._is_yes_or_no:
            return None
        else:
            found = list(self._mentions(said, start))
            if not all(self._is_distinct(said, each) for each in found if main[each.start]):
                return None
        found = [each for each in found if main[each.start]]
        named = {at for each in found for at in range(each.start, each.end)}
        rest = tuple("\0" if at in named else word for at, word in enumerate(main))
        doubting = "?" in main or holds(main, lists.doubts - frozenset(self.names)) or abstains(joined(rest))
        if len({each.option for each in found}) != 1 or doubting:
            return None
        if holds(rest, lists.denials | lists.joiners) or denies(joined(rest)) or _SEPARATORS & set(rest):
            return None
        return found[0].option if not self.free or self._ends_one_clause(main, found) else None

    def _closing(self, said: Tokens) -> int | None:
        """It ends with a letter: alone on the last line, or called an option in the last clause."""
        low, lists = lowered(said), self.lists
        end = max((at for at, token in enumerate(low) if is_word(token)), default=0)
        line = max((at + 1 for at in range(end) if low[at] == "\n"), default=0)
        clause = max((at + 1 for at in range(end) if low[at] in STOPS or low[at] == ","), default=0)
        # Under a list of the options, it would be only the last of them.
        heads = (self._choice_at(said, at) for at in range(line) if at == 0 or low[at - 1] == "\n")
        if any(head and head.by_letter for head in heads) or "?" in low[line:]:
            return None
        for start in (line, clause):
            start += length_at(low, start, lists.conclusions)
            if not (last := self._choice_at(said, start)) or not last.by_letter:
                continue
            lead, rest = low[line : last.start], only_words(low[last.end :])
            others = {each.option for each in self._mentions(said[:start], line) if each.by_letter} - {last.option}
            called = start == line or (last.start > start and not others)
            if called and not holds(lead, lists.doubts | lists.denials):
                return last.option if not rest or self.names.get(rest) == last.option else None
        return None

    def _choice_at(self, said: Tokens, at: int) -> _Mention | None:
        """A letter or an option, with only fillers between it and both ends of its clause."""
        low = lowered(said)
        while at < len(low):
            for found in self._starting_at(said, at):
                end = self._past_fillers(low, found.end)
                closed = end == len(low) or not is_word(low[end]) or length_at(low, end, self.lists.reasons)
                text = found.by_letter and said[at].isupper()
                bracketed = found.by_letter and _BRACKETS & set(low[found.end : found.end + 1])
                if closed or bracketed or (text and end < len(low) and any(self._starting_at(said, end))):
                    return _Mention(
                        found.start, end if closed else found.end + bool(bracketed), found.option, found.by_letter
                    )
            skip = length_at(low, at, self.lists.fillers) or low[at] in _BRACKETS or low[at] == "-"
            if not skip or (said[at].isupper() and self._letter(said[at]) is not None):
                return None
            at += skip
        return None

    def _past_fillers(self, low: Tokens, at: int) -> int:
        while at < len(low) and (skip := length_at(low, at, self.lists.fillers) or low[at] in _BRACKETS):
            at += skip
        return at

    def _starting_at(self, said: Tokens, at: int) -> Iterator[_Mention]:
        low = lowered(said[at : at + 1 + max(map(len, self.names), default=0) * 2])
        ends = [place + 1 for place, token in enumerate(low) if is_word(token)]
        letter = self._letter(said[at])
        for count in range(len(ends) if is_word(low[0]) else 0, 0, -1):
            if (name := only_words(low[: ends[count - 1]])) in self.names and (count > 1 or letter is None):
                yield _Mention(at, at + ends[count - 1], self.names[name])
                break
        if letter is not None:
            yield _Mention(at, at + 1, letter, by_letter=True)

    def _mentions(self, said: Tokens, at: int) -> Iterator[_Mention]:
        while at < len(said):
            found = next(self._starting_at(said, at), None)
            if found and found.by_letter and self._is_a_word_here(said, at):
                found = None
            if found:
                yield found
            at = found.end if found else at + 1

    def _letter(self, token: str) -> int | None:
        is_one = len(token) == 1 and token.isascii() and token.upper() in ascii_uppercase[: self.letters]
        return ascii_uppercase.index(token.upper()) if is_one else None

    def _is_letter(self, said: Tokens) -> bool:
        return len(words := only_words(said)) == 1 and self._letter(words[0]) is not None

    def _is_also_a_word(self, letter: str) -> bool:
        """As Italian's "a" and "e" are. Of a language without lists, any may be."""
        return not self.lists.denials or (letter,) in self.lists.fillers | self.lists.joiners

    def _is_a_word_here(self, said: Tokens, at: int) -> bool:
        before_a_word = at + 1 < len(said) and is_word(said[at + 1])
        opens = at == 0 or said[at - 1] in STOPS
        return before_a_word and (said[at].islower() or (opens and self._is_also_a_word(said[at].lower())))

    def _is_distinct(self, said: Tokens, found: _Mention) -> bool:
        """A single character, a number or a letter may stand in a sentence for other reasons: "the box A"."""
        low = lowered(said)
        if found.by_letter:
            lead = low[: found.start]
            return not lead or not is_word(lead[-1]) or ends_with(lead, self.lists.fillers)
        return found.end - found.start > 1 or (len(low[found.start]) > 1 and not low[found.start][-1].isdigit())

    def _fills_a_clause(self, said: Tokens, found: _Mention) -> bool:
        start = max((at + 1 for at in range(found.start) if not is_word(said[at])), default=0)
        whole = self._choice_at(said, start)
        return bool(whole and whole.start <= found.start < whole.end)

    def _ends_one_clause(self, main: Tokens, found: list[_Mention]) -> bool:
        """A free answer counts where it ends the only clause, after an article or a preposition."""
        lead, rest = tuple(filter(None, main[: found[0].start])), main[self._past_fillers(main, found[0].end) :]
        own = length_at(main, found[0].start, self.lists.fillers)
        one = all(map(is_word, lead[1:])) and not only_words(rest)
        return one and bool(own or not only_words(lead) or ends_with(lead, self.lists.fillers))

    def _without_reasons(self, low: Tokens, start: int) -> Tokens:
        """From `start` on, with empty tokens from each "because" to the end of its sentence or to a "so"."""
        kept, within = [], False
        for at in range(start, len(low)):
            if low[at] in STOPS or length_at(low, at, self.lists.conclusions):
                within = False
            within = within or bool(length_at(low, at, self.lists.reasons))
            kept.append("" if within else low[at])
        return tuple(kept)

    def _masked(self, low: Tokens) -> Tokens:
        """Without the options' own words."""
        if self._is_yes_or_no:
            return low
        named = {at for start, end in find(low, frozenset(self.names)) for at in range(start, end)}
        return tuple("" if at in named else word for at, word in enumerate(low))

    @property
    def _is_yes_or_no(self) -> bool:
        return bool(self.lists.yes and self.lists.no) and self.names.keys() == self.lists.yes | self.lists.no


def _is_denied(low: Tokens, found: _Mention, lists: Lists) -> bool:
    """As the second option is in "B, not A"."""
    lead = low[: found.start]
    while length := max((len(each) for each in lists.fillers if lead[-len(each) :] == each), default=0):
        lead = lead[:-length]
    return ends_with(lead, lists.denials)


def _names(lists: Lists, options: Sequence[str]) -> dict[Tokens, int]:
    """ "Nel cesto" is also named by "cesto", if that still tells the options apart."""
    texts = [words_of(option) for option in options]
    cores = [_core(lists, text) for text in texts]
    names: dict[Tokens, int] = {}
    for spellings in (texts, cores) if len(set(cores)) == len(set(texts)) else (texts,):
        for option, name in enumerate(spellings):
            first = names.setdefault(name, option)
            names[name] = first if first != _SEVERAL and options[first] == options[option] else _SEVERAL
    return {name: option for name, option in names.items() if name}


def _as_yes_or_no(lists: Lists, options: Sequence[str]) -> dict[Tokens, int] | None:
    texts = [words_of(option) for option in options]
    for yes, no in ((0, 1), (1, 0)) if len(texts) == 2 else ():
        if texts[yes] in lists.yes and texts[no] in lists.no:
            return dict.fromkeys(lists.yes, yes) | dict.fromkeys(lists.no, no)
    return None


def _core(lists: Lists, words: Tokens) -> Tokens:
    """Without the fillers at its ends, but never without its last two words if those are single characters."""
    least = 2 if words and len(words[-1]) == 1 and not words[-1].isdigit() else 1
    while (length := length_at(words, 0, lists.fillers)) and len(words) - length >= least:
        words = words[length:]
    while ends := [
        len(each) for each in lists.fillers if words[-len(each) :] == each and len(words) - len(each) >= least
    ]:
        words = words[: -max(ends)]
    return words
