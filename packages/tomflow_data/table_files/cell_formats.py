"""A workbook's number or date as its format shows it. The codes are those of ECMA-376, part 1, section 18.8.31."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r'"[^"]*"|\[[^]]*]|[\\_*].|general|am/pm|a/p|y+|m+|d+|h+|s+(?:\.0+)?'
    r"|(?:#+ +)?[#?0]+/[#?\d]+|\.?[#?0][#?0,.]*(?:e[-+]0+)?|.",
    re.IGNORECASE | re.DOTALL,
)
_DIGITS = re.compile(r"\.?[#?0].*|general", re.IGNORECASE)
# Each computer shows these in its own way, and the file does not say in which.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
# openpyxl's copy of the built-in accounting format lacks its semicolons.
_MENDED = {'_("$"* #,##0.00_)_("$"* \\(#,##0.00\\)_("$"* "-"??_)_(@_)': '"$"#,##0.00;"$"(#,##0.00)'}
_DAY_ZERO = datetime(1899, 12, 30)


def as_shown(value: float | date | time | timedelta, code: str) -> str | None:
    """None for a plain number, whose format only rounds it or groups its digits. ValueError for an unknown format."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall((_LOCAL | _MENDED).get(code, code)):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if any(re.match(r"\[[<>=]", token) for section in sections for token in section):
        raise ValueError(code)
    return _number(value, sections) if isinstance(value, int | float) else _moment(value, sections[0])


def _literal(token: str) -> str:
    if token[0] == "[":  # A colour, a language, or a currency such as [$€-407].
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*@" else token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: float, sections: list[list[str]]) -> str | None:
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[section] if any(re.search("[#0]", token) for token in sections[section]) else sections[0]
    digits = [token for token in tokens if _DIGITS.fullmatch(token)]
    around = "".join(_literal(token) for token in tokens if token not in digits)
    if not digits or not (around.strip(" ()-+") or digits[1:] or re.search("^00|/", digits[0])):
        return None
    if len(digits) > 1:
        raise ValueError(digits)
    size = abs(Decimal(f"{value:.15g}")) * 100 ** tokens.count("%")
    text = "".join(_digits(size, token) if token in digits else _literal(token) for token in tokens).strip()
    return f"-{text}" if value < 0 and tokens is sections[0] else text


def _digits(size: Decimal, code: str) -> str:
    if code.lower() == "general":
        return f"{size.normalize():f}"
    if "/" in code:
        whole, below = int(size) if " " in code else 0, code.partition("/")[2]
        part = Fraction(size - whole).limit_denominator(10 ** len(below) - 1)
        exact = f"{round((size - whole) * int(below))}/{below}" if below.isdigit() and int(below) else str(part)
        return f"{whole or ''} {exact}".strip() if 0 < part < 1 or not whole else str(whole + part)
    if re.search("e|,$", code, re.IGNORECASE):
        raise ValueError(code)
    before, _, after = code.partition(".")
    rounded = size.quantize(Decimal(10) ** -len(after), ROUND_HALF_UP, Context(prec=400))
    units, _, decimals = format(rounded, ",f" if "," in before else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(after.count("0"), "0")
    return units.zfill(before.count("0")) + (f".{decimals}" if decimals else "")


def _moment(value: date | time | timedelta, tokens: list[str]) -> str:
    if isinstance(value, timedelta):
        moment = _DAY_ZERO + value
    elif isinstance(value, time):
        moment = datetime.combine(_DAY_ZERO, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    codes = [token.lower() for token in tokens]
    if not any(code.startswith("s") and "." in code for code in codes):
        moment += timedelta(milliseconds=500)
    fields = [place for place, code in enumerate(codes) if re.fullmatch(r"\[(h+|m+|s+)]|[ymdhs][ymdhs.0]*", code)]
    kinds = ["", *(codes[place].strip("[")[0] for place in fields), ""]
    shown = list(map(_literal, tokens))
    for place, before, after in zip(fields, kinds, kinds[2:], strict=False):
        minutes = before == "h" or after == "s"
        shown[place] = _field(moment, codes[place], minutes=minutes, twelve=bool({"am/pm", "a/p"} & set(codes)))
    for place in (place for place, code in enumerate(codes) if code in ("am/pm", "a/p")):
        shown[place] = tokens[place].split("/")[moment.hour >= 12]
    return "".join(shown).strip()


def _field(moment: datetime, code: str, *, minutes: bool, twelve: bool) -> str:
    if code[0] == "[":
        unit = {"h": 3600, "m": 60, "s": 1}[code[1]]
        return str(int((moment - _DAY_ZERO).total_seconds() // unit)).zfill(len(code) - 2)
    code, point, decimals = code.partition(".")
    if code[0] == "y":
        return str(moment.year)[-2 if len(code) < 3 else 0 :]
    if code[0] in "md" and len(code) > 2:
        name = calendar.month_name[moment.month] if code[0] == "m" else calendar.day_name[moment.weekday()]
        return name[: {3: 3, 5: 1}.get(len(code))]
    number = {
        "d": moment.day,
        "m": moment.minute if minutes else moment.month,
        "h": (moment.hour - 1) % 12 + 1 if twelve else moment.hour,
        "s": moment.second,
    }[code[0]]
    return str(number).zfill(len(code)) + point + f"{moment.microsecond:06}"[: len(decimals)]
