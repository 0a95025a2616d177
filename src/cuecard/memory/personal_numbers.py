"""Masking card, bank, id and phone numbers and street addresses: by check digits, by shape, or by their label."""

import re

from cuecard.system.patterns import regex
from cuecard.system.redaction import MASK

# Not a piece of a longer number, name, version or path.
_START, _END = r"(?<![\w+-])(?<!\d\.)", r"(?![\w]|[.-]\d)"

_CARD = regex(
    rf"{_START}(?:\d{{14,19}}|\d{{4}}([ .-])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})){_END}", re.ASCII
)
# Issuers' prefixes and lengths, which rule out timestamps and most other long numbers.
_ISSUED = regex(r"(?:4\d|5[0-8]|2[2-7]|35|6\d)\d{14}|(?:4\d|62)\d{17}|3[47]\d{13}|3[068]\d{12}")
_IBAN = regex(r"\b[A-Za-z]{2}\d\d(?:[A-Za-z\d]{11,30}|(?: [A-Za-z\d]{4}){2,7}(?: [A-Za-z\d]{1,3})?)\b", re.ASCII)
_NATIONAL_SHAPES = {
    "United States": r"(?!000)\d{3}-\d\d-\d{4}",
    "United Kingdom": r"[A-CEGHJ-TW-Z]{2}(?:\d{6}| \d\d \d\d \d\d )[A-D]",
    "Brazil": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "China": r"[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dX]",
    "Italy": r"[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]",
    "India": r"[A-Z]{3}[PCHF][A-Z]\d{4}[A-Z]",
    "Korea": r"\d\d(?:0[1-9]|1[0-2])[0-3]\d-[1-4]\d{6}",
    "Switzerland": r"756\.\d{4}\.\d{4}\.\d\d",
}
_NATIONAL = regex(rf"{_START}(?:{'|'.join(_NATIONAL_SHAPES.values())}){_END}", re.ASCII)
_NUMBER = regex(r"\b(?!\d{4}-\d\d-\d\d(?:\b|T))[A-Za-z]{0,2}\d(?:[ .-]?\d){5,29}[A-Za-z]?\b", re.ASCII)
_LABEL_END = r"""(?:[ _-]?(?:number|num|no|nr))?(?:[\s"'`*:=\#.()\\]|\bis\b|\bwas\b){1,8}"""
_CARD_CODE = regex(
    rf"(?i)((?<![a-z])(?:cv[vc]2?|security.code){_LABEL_END})(?!\d{{4}}-\d\d-\d\d)\d(?:[ .-]?\d){{2,29}}\b"
)
_LABEL = regex(
    rf"""(?<![a-z])(?:
        (?:account|acct|a/c|card|cc|social.?insurance|licen[cs]e|id.?card)[ _.-]?(?:number|num|no|nr|\#)
        | bank.?account | checking.account | savings | acct | routing | aba | sort.?code | bsb | iban
        | (?:credit|debit).?card | ssn | social.?security | national.?(?:id|insurance) | nino | passport
        | tax.?(?:payer.?)?id | steuer.?id | driver'?s?.?licen[cs]e | itin | ein | aadhaa?r | cpf | bsn | pesel | dni
        | nie | nir | nhs | personnummer | (?-i:SIN|TIN|TFN) | (?P<account>account)
    ){_LABEL_END}\Z""",
    re.VERBOSE | re.IGNORECASE,
)
# With a country's code, as North America writes them, or after a word for the telephone. A sum has no such groups.
_PHONE = regex(
    r"""(?<![\w+.)\]-])(?:\+[1-9]\d{0,2}(?:[ -]\(?\d{1,5}\)?){0,4}[ -]\d{2,10}(?<=[\d ()-]{10})
        | (?<=["' :=])\+[1-9]\d{10,13} | \([2-9]\d\d\)\ ?\d{3}-\d{4} | [2-9]\d\d-[2-9]\d\d-\d{4})(?![\w]|[.,:-]\d)""",
    re.VERBOSE | re.ASCII,
)
_LABELLED_PHONE = regex(
    r"""(?i)((?<![a-z])(?:(?:tele|cell)?phone|mobile|tel|fax|whatsapp|telefon
        |(?:call|ring|text|reach)\ (?:\w+\ ){1,2}(?:at|on))
        (?:[ _-]?(?:number|no|nr))?(?:[\s"'`*:=.]|\bis\b){1,6})(?!\d{4}-\d\d-\d\d)[+(]?\d(?:[ ()./-]{0,2}\d){6,14}\b""",
    re.VERBOSE,
)
_MANY_DIGITS = regex(r"\d(?:[ ()./-]{0,2}\d){6}")  # rules most texts out quickly
_STREET = regex(
    r"""(?<![\w.:#-])\d{1,5}[a-zA-Z]?,?\ (?:(?:[NSEW]{1,2}\.?|[A-Z][a-z'’]+|\d+(?:st|nd|rd|th))\ ){1,3}
        (?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Boulevard|Blvd|Way|(?<!Google\ )(?<!Hard\ )Drive|Court|Place|Terrace
          |Close|Grove|Mews|Crescent|Square|Gardens|Parkway|Highway)\b(?!\ [A-Z][a-z]|[\w(-])
        | \b[A-ZÄÖÜ][\w-]{2,30}(?:stra(?:ß|ss)e|str\.|gasse|allee|platz|weg|straat|laan|gatan|vägen)\ \d{1,4}[a-z]?\b
        | \b\d{1,4},?\ (?:rue|avenue|boulevard)\ (?:d[eu]s?\ |la\ |[dl]')*[A-ZÉ][\w-]+""",
    re.VERBOSE,
)
_LABEL_CHARACTERS = 40
_CLOUD_ACCOUNT_DIGITS = 12


def masked(text: str) -> str:
    text = _CARD_CODE.sub(rf"\1{MASK}", _IBAN.sub(_masked_iban, text))
    if _MANY_DIGITS.search(text):
        text = _PHONE.sub(MASK, _LABELLED_PHONE.sub(rf"\1{MASK}", text))
    text = _CARD.sub(lambda number: MASK if _is_card(re.sub(r"\D", "", number[0])) else number[0], text)
    return _NUMBER.sub(lambda number: MASK if _is_labelled(number) else number[0], _NATIONAL.sub(MASK, text))


def without_addresses(text: str) -> str:
    return _STREET.sub(MASK, text)


def _is_labelled(number: re.Match[str]) -> bool:
    label = _LABEL.search(number.string, max(0, number.start() - _LABEL_CHARACTERS), number.start())
    digits = sum(map(str.isdigit, number[0]))
    return label is not None and (not label["account"] or (digits >= 8 and digits != _CLOUD_ACCOUNT_DIGITS))


def _is_card(digits: str) -> bool:
    luhn = sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits)))
    return luhn % 10 == 0 and _ISSUED.fullmatch(digits) is not None


def _masked_iban(found: re.Match[str]) -> str:
    """Mask a match that is an IBAN. It is also tried without its last groups: a short word after it reads as one."""
    groups = found[0].split(" ")
    while len(number := "".join(groups)) >= 15:
        # One hex id in 97 has the right check digits.
        is_lookalike = re.fullmatch(r"[0-9a-f]+|[0-9A-F]{32,}", number) or sum(map(str.isdigit, number)) < 10
        if not is_lookalike and _has_iban_check(number):
            return MASK + found[0].removeprefix(" ".join(groups))
        groups.pop()
    return found[0]


def _has_iban_check(number: str) -> bool:
    return int("".join(str(int(each, 36)) for each in number[4:] + number[:4])) % 97 == 1
