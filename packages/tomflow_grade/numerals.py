"""Numbers in one spelling, so that they compare by value."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"thousand": 1_000, "million": 1_000_000}
_PART = "|".join([*_VALUES, "hundred", *_SCALES])

IN_DIGITS = (
    r"(?<![0-9A-Za-z])[-\u2013\u2212]?(?:[0-9]{1,3}(?:,[0-9]{3}){1,9}(?![0-9])|[0-9]{1,40}+|(?<![\w.])(?=\.[0-9]))"
    r"(?:\.[0-9]{1,40}+)?+"
)
# The "one" of "no one" and "one of them" counts nothing.
IN_WORDS = (
    rf"\b(?=minus|negative|{_PART})"
    r"(?!(?:(?<=no )|(?<=the )|(?<=this )|(?<=that )|(?<=which ))one\b|one (?:of|who|might|could|would|can)\b)"
    rf"(?:(?:minus|negative) )?(?:{_PART})\b(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_PART})\b){{0,9}}"
)


def from_digits(number: str) -> str:
    whole, _, fraction = number.replace(",", "").replace("\u2013", "-").replace("\u2212", "-").partition(".")
    whole += "" if whole.strip("-") else "0"
    return f"{whole}.{fraction}".rstrip("0").rstrip(".") if fraction else whole


def from_words(number: str) -> str:
    parts, total, group = number.lower().replace("-", " ").split(), 0, 0
    for part in parts:
        if part in _SCALES:
            total, group = total + (group or 1) * _SCALES[part], 0
        else:
            group = (group or 1) * 100 if part == "hundred" else group + _VALUES.get(part, 0)
    return str(-(total + group) if parts[0] in ("minus", "negative") else total + group)
