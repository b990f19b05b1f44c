"""The phrases with which a reply withdraws, approves or declines an answer."""

import re

from tomflow_grade.text import NOT_IN_A_WORD

RETRACTION = re.compile(
    r"\b(?:wait(?=[,.!\u2014]| -| no)|on second thoughts?|correction:|scratch that|I mean|no, actually)", re.IGNORECASE
)
APPROVAL = re.compile(
    r"\b(?:correct|right|best|closest|nearest|likely|appropriate|accurate|plausible|suitable) (?:\w{1,12} )?"
    r"(?:answer|option|choice|fit|match)\b|\b(?:answer|option|choice) (?:\w{1,12} ){0,2}(?:closest|best|matches)\b"
    r"|(?:\bis|\bseems|'s|[-\u2013\u2014:.(]) ?(?:also |the )?(?:correct|right|best|answer)\b"
    r"(?! (?!because|since|as\b)\w)"
    r"|\b(?:fits|(?:closest|best) is|(?:correspond(?:s|ing) to|match(?:es|ing)) (?:option|choice))\b"
    r"|[✓✔✅]|正确|è (?:quella )?(?:corrett|giust)",
    re.IGNORECASE,
)
IGNORANCE = re.compile(r"(?:\bnot|n't|\bnever) (?:know|see|saw|notice|witness|aware)|\b(?:unaware|no idea|missed)\b")
NEWS = re.compile(r"\b(?:moved|now|really|actually)\b", re.IGNORECASE)
NO_ANSWER = re.compile(r"\W{0,3}(?:none|neither|unknown|unclear|uncertain|undetermined|cannot|无法)", re.IGNORECASE)
"""In the place of a declared answer."""

# The doubt must be the writer's own: "Mia has no idea that it was moved" explains a false belief.
HEDGE = re.compile(
    rf"{NOT_IN_A_WORD}(?:"
    r"(?:\b(?:I|we|one|it)(?:'m|'s| am| is| are| have)?(?: \w{1,12}ly| still)? |\bthere(?:'s| is) |^|[.;!?] |\bbut )"
    r"(?:not (?:\w{1,12}ly )?(?:sure|certain|clear)|unsure|uncertain|unknown|no idea|no way (?:to|of)|need more"
    r"|do(?:n't| not) know|(?:cannot|can't|(?:un|not )able to) (?:tell|say|know|decide|choose|determine|be sure))"
    r"\b(?!:| (?:that|about)\b| to (?:her|him|them|(?-i:[A-Z])))"
    r"|\b(?:unclear(?! to )|it depends|(?:hard|impossible|not possible) to (?:say|tell|know|determine|answer)"
    r"|(?:cannot|can't) be (?:determined|known|answered)|(?:not(?: \w{1,12})? enough|insufficient) information)\b"
    r"|无法(?:确定|判断)|\bnon (?:lo so|saprei|si può (?:dire|sapere|stabilire)))",
    re.IGNORECASE | re.MULTILINE,
)
_NO_OPTION = re.compile(
    r"\b(?:(?:none|neither) of (?:the|these|those|them)\b(?! other)(?: \w{1,12})? ?"
    r"(?:options|choices|answers|above|fits?|is|are|appl(?:y|ies)|match(?:es)?)\b"
    r"|(?:(?:no|neither) (?:option|choice)|nothing (?:\w{1,12} )?(?:fits|matches)|not an option|not listed)\b"
    r"|not (?:\w{1,12} )?(?:in|among|one of) the (?:\w{1,12} )?(?:options|choices)"
    r"|all (?:of )?(?:the |these )?(?:options|choices|answers) are (?:wrong|incorrect)"
    r"|(?:story|text|passage|context) does(?: not|n't) (?:say|tell us|specify|state)(?! (?!wh|if|how|so\b|enough)\w)"
    r"|nessuna delle)|选项中没有|没有正确|都不(?:对|正确)",
    re.IGNORECASE,
)


def abstains(text: str) -> bool:
    return bool(HEDGE.search(text) or _NO_OPTION.search(text))
