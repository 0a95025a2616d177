"""Masking secrets in text before it is stored, in linear time.

Only the value goes: the variable's name, the URL's host and every other character stay. A false alarm
destroys someone's text, so a value that reads as a placeholder, a reference or code is left alone.
Captured text, which nobody chose to save, is masked further by `memory.privacy`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import re2

MASK = "[masked]"
# Before "key", these words name something that is no secret.
OTHER_KEYS = "public|pub|publishable|host|cache|primary|foreign|sort|partition|idempotency|object|routing|duplicate"
_MASK = MASK.encode()
# A mask can join the text around it into a new match. The cap keeps contrived chains of those linear.
_MAX_PASSES = 4


@dataclass(frozen=True, slots=True)
class Masked:
    """Text without its secrets, and the kind of each one removed."""

    text: str
    kinds: tuple[str, ...]
    values: tuple[str, ...] = field(default=(), compare=False, repr=False)


def mask(text: str, *, guess: bool = False) -> Masked:
    """Replace each secret's value with `[masked]`. Masking the result again changes nothing.

    With `guess`, what is only likely to be a password goes too.
    """
    # On bytes, re2's wrapper neither converts offsets for each match nor rejects lone surrogates.
    data = text.encode("utf-8", "surrogatepass")
    kinds: list[str] = []
    values: list[str] = []
    for _ in range(_MAX_PASSES):
        secrets = sorted([*_private_spans(data), *_rule_matches(data, guess)], key=lambda secret: secret.start)
        if not secrets:
            break
        pieces, position = [], 0
        for start, end, kind in secrets:
            if start >= position:
                pieces += [data[position:start], _MASK]
                kinds.append(kind)
                values.append(data[start:end].decode(errors="replace"))
            position = max(position, end)
        data = b"".join([*pieces, data[position:]])
    return Masked(data.decode("utf-8", "surrogatepass") if kinds else text, tuple(kinds), tuple(values))


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


class _Candidate(NamedTuple):
    lead: bytes  # what the rule matched before the value, such as `DB_PASSWORD=`
    value: bytes
    following: bytes  # the next two bytes

    @property
    def quoted(self) -> bool:
        return self.lead.endswith((b'"', b"'", b"`"))


class _Rule(NamedTuple):
    kind: str
    pattern: str  # the one group that takes part in a match is the value
    is_secret: Callable[[_Candidate], bool]
    is_guess: bool = False


def _rule_matches(data: bytes, guess: bool) -> Iterator[_Secret]:
    for index in sorted(_all_rules().Match(data) or ()):
        rule, position = _RULES[index], 0
        while (guess or not rule.is_guess) and (match := _compiled(rule.pattern).search(data, position)):
            # Resume after the value, not the match: what ended it may be the next secret's name.
            start, position = match.span(match.lastindex)
            found = _Candidate(data[match.start() : start], data[start:position], data[position : position + 2])
            # Without its bracket, which a bare value sheds as punctuation.
            if _MASK[:-1] not in found.value and rule.is_secret(found):
                yield _Secret(start, position, rule.kind)


def _private_spans(data: bytes) -> Iterator[_Secret]:
    """Closed spans only: a lone tag, or one in backticks, is someone writing about the tag."""
    openings = []
    for tag in _compiled(r"(?i)`</?private>`|<(/?)private>").finditer(data):
        if tag[1] == b"":
            openings.append(tag.end())
        elif tag[1] and openings:
            start, end = openings.pop(), tag.start()
            if end - start > len(_MASK) or data[start:end].strip() not in (b"", b"...", "…".encode(), _MASK):
                yield _Secret(start, end, "private text")


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return options


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _options())


@cache
def _all_rules() -> Any:
    """Tells in one pass which rules can match, so that the rest are never compiled or run."""
    rules = re2.Set.SearchSet(_options())
    for rule in _RULES:
        rules.Add(rule.pattern.encode())
    rules.Compile()
    return rules


def _has(pattern: str, data: bytes) -> bool:
    return _compiled(pattern).search(data) is not None


# What a value looks like when it is not a secret.

_BLANKED = r"(?i:x{6}|[-_]x{3,}$|(?:^|[-_ .])(?:your|here$|placeholder|redacted|change[-_]?(?:me|this|it)|replace))"
_PLACEHOLDER = "|".join(
    [
        _BLANKED,
        r"^[<\[({]|\.\.\.|\xe2\x80[\xa6\xa2]|\*\*\*|^(?i:[x*#?_.-]+)$|^\W{1,3}$",
        r"[$#]\{|^\$\(|\{\{|\{\w*\}|<[\w -]+>|^\$+[A-Za-z_][\w:.>-]*$|^\$\d+$",
        r"^%[\w(]\w*[%)]?s?$|^[:@][a-z_]+$",
        r"^[A-Z]+(?:_[A-Z0-9]+)+$|^(?:~|\.\.?)/|^/[a-z_.-]+(?:/|$)|^[A-Z]:\\",
        r"^[a-z]+://|^(?:arn|env|file|vault|ssm|secret):|^!(?:Ref|Sub|GetAtt|vault|secret|env)",
        r"(?i:^(?:my|the|some|an?|new|old|test|fake|dummy|sample|mock)?[-_ ]?"
        r"(?:pass(?:word|wd|phrase)?|pwd?|secret|(?:access|auth|api)?[-_ ]?(?:token|key)|value)$)",
        r"(?i:^(?:my|test|fake|dummy|mock)(?:[-_][a-z]+)+[-_](?:key|token|secret|password)$"
        r"|^[a-z_-]+[-_](?:api[-_]key|(?:access|refresh)[-_]token|value)$)",
        r"(?i:^(?:true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|required|optional|mandatory"
        r"|hidden|masked|default|unknown|todo|tbd|n/a|str|string|text|bytes|bool|boolean|number|integer"
        r"|varchar|object|include|inherit|read|write)$)",
        r"(?i:^(?:(?:base|sha|md|aes|utf|rsa|hs|rs|oauth|pbkdf|argon|uint|int|u|i)-?\d{1,4}(?:id|i)?|[bs]crypt)"
        r"(?:-[a-z]+)*$|^\d+[-+][a-z]+$)",
    ]
)
_NAME = r"[A-Za-z_]+(?:\d+[A-Za-z_]*){0,2}"
_CODE = "|".join(
    [
        rf"^[&*!@]*{_NAME}(?:(?:[?!]?\.|::|->){_NAME})+!?$",
        rf"^[&*!@]*{_NAME}(?:(?:[?!]?\.|::|->){_NAME})*!?[(\[<](?:$|[A-Za-z_&$(\[)\]])|^[a-z_.]+[(\[]",
        r"^[&*][A-Za-z_]+$|^[a-z]+(?:_[a-z]+)+_?\d?$|^(?:password|key|token)\d$|^\w+Key(?:Types?)?$",
    ]
)
_UUID = r"(?i)^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
_ENVIRONMENT_NAME = r"^[A-Z0-9_]+=\W*$"


def _is_filled_in(found: _Candidate) -> bool:
    return not _has(_BLANKED, found.value)


def _is_literal(found: _Candidate) -> bool:
    is_abridged = found.following == b".." and len(found.value) < 16  # `sk-live...`
    return not is_abridged and not _has(_PLACEHOLDER, found.value)


def _is_unlike_words(found: _Candidate) -> bool:
    """Letters mixed with digits or symbols, or a long number: neither prose nor a name in code."""
    mixed = r"[A-Za-z].*\d|\d.*[A-Za-z]|^\d{6,}$|[A-Za-z][!@#$%^&*+]+[A-Za-z]"
    return len(found.value) >= 5 and _has(mixed, found.value) and _is_literal(found) and not _has(_CODE, found.value)


def _is_generated(found: _Candidate) -> bool:
    """Holds a long unbroken run that nobody would type as a name."""
    return (
        _has(r"[A-Za-z0-9+/]{12}", found.value)
        and _has(r"\d[A-Za-z]+\d|[A-Za-z]\d{3}|(?:[a-z][A-Z]{1,3}){4}|[A-Za-z0-9]{32}", found.value)
        and not _has(r"\s", found.value)
        and _is_literal(found)
        and not _has(_CODE, found.value)
    )


def _is_bearer_token(found: _Candidate) -> bool:
    return _is_generated(found) or (len(found.value) >= 16 and _is_unlike_words(found))


def _is_credential(found: _Candidate) -> bool:
    """For a value whose name leaves no doubt, such as `password` or `api_key`."""
    lead, value, following = found
    if len(value) < 3 or not _is_literal(found):
        return False
    if found.quoted:
        # Form labels and error messages sit under the same keys as passwords do.
        message = r"(?i:password|\b(?:the|is|must|for|of|to|or)\b)|^[^a-z0-9]|[.:+,] *$"
        return not (_has(r"^[^!-~]| ", value) and _has(message, value))
    if _has(_ENVIRONMENT_NAME, lead):
        # `PASSWORD=get_password()` and `PASSWORD=settings.password` are code all the same.
        return not (_has(_CODE, value) and _has(r"[(\[.]", value))
    if _is_unlike_words(found):
        return True
    # A plain word counts only as an option's value, or when it ends a line of YAML or INI.
    is_setting = _has(r"^(?:[a-z0-9_.-]+|[A-Z0-9_]+)(?:: +|=)$", lead) and following[:1] in b"\r\n"
    is_option = _has(r"^--.*=$", lead)
    return (is_setting or is_option) and _has(r"^[a-z-]{6,}$", value) and not _has(r"(?:ed|ing|able)$", value)


def _is_token(found: _Candidate) -> bool:
    """For a value named `token` or `secret`, as lexemes, design tokens and Kubernetes objects are too."""
    if _has(_ENVIRONMENT_NAME, found.lead):
        return len(found.value) >= 8 and not found.value.isdigit() and _is_credential(found)
    return _is_generated(found) and not _has(_UUID, found.value)


def _is_spoken(found: _Candidate) -> bool:
    """For a value in running text, where the next word is seldom the secret."""
    if found.quoted and not found.lead.endswith(b"`"):
        return _is_credential(found)
    return _is_unlike_words(found)


def _is_option_value(found: _Candidate) -> bool:
    # `--password flag` is prose, but `--password swordfish --host db` is a command.
    continues_command = found.following == b" -" and not _has(r"(?:s|ed|^(?:and|or|with))$", found.value)
    is_passphrase = _has(r"^[a-z]+(?:-[a-z]+){2,}$", found.value)
    return _is_literal(found) if continues_command or is_passphrase else _is_spoken(found)


def _is_argument(found: _Candidate) -> bool:
    """A program's name is also an image's, as in `docker run --name mongo -p 27017:27017`."""
    return _is_literal(found) and not _has(r"^[\d.]+:[\d:]+(?:/[a-z]+)?$|^[A-Za-z_]+_password$", found.value)


def _is_key(found: _Candidate) -> bool:
    """For a value named only `key`, as those of maps, caches and tables are too."""
    is_other_key = _has(rf"(?i:{OTHER_KEYS})[_ -]?(?i:key)", found.lead) or _has(
        r"^[a-z]+[-_:/][a-z]+[-_:/]", found.value
    )
    is_random = _has(r"\d[A-Za-z]+\d", found.value) and _is_generated(found) and not _has(_UUID, found.value)
    return len(found.value) >= 20 and is_random and not is_other_key


def _is_awkward_url_password(found: _Candidate) -> bool:
    """For one that holds `/` or `?`, so that it could be a port and a path with an `@` in it."""
    is_port = _has(r"(?i)^(?:http|ws)s?:|\.|localhost", found.lead) and _has(r"^(?:\d+|\$\w+)[/?#]", found.value)
    return not is_port and not _has(r"://|[?&]\w+=|/$", found.value) and _is_literal(found)


def _is_likely_password(found: _Candidate) -> bool:
    """For a value that only stands where a password might: not a port, version, path, file, host or setting."""
    other = r"^v?[\d.:-]+(?:/[a-z]+|[a-z]{1,5})?$|^[-:]|[/=(`]|::|\.[a-z]{1,5}(?::[\d:]+)?$|^[A-Z]+-\d+$|^[0-9a-f]{7,}$"
    return len(found.value) >= 6 and _is_mixed(found) and not _has(other, found.value)


def _is_typical_password(found: _Candidate) -> bool:
    """For a value that is only near the word "password": a word and a number, or letters and digits at random."""
    typical = r"[a-z]{3}[-_]?\d{2,}\W*$|\d[!@#$%*]+$|^[A-Za-z\d]*(?:[a-z][A-Z]+\d|\d[a-z]*[A-Z]|[A-Z]{2}[a-z][A-Z])\w*$"
    if _has(r" (?:on|in|under|since|than) \W?$", found.lead):  # a platform or a release
        return False
    is_name = _has(r"^[Tt]est|[A-Z][a-z]{3,}\d*[A-Z][a-z]{3,}\d?$", found.value) or _has(
        r"^(?:[(/:]|\.\w)", found.following
    )
    return len(found.value) >= 7 and _has(typical, found.value) and not is_name and _is_literal(found)


def _is_mixed(found: _Candidate) -> bool:
    """Also `maple_otter7`, which is code anywhere else."""
    return _is_unlike_words(found) or (_has(r"^\w*[a-z]\d+$", found.value) and _is_literal(found))


def _is_last_word(found: _Candidate) -> bool:
    """For the word that ends "my password is …", unless it describes the password."""
    describes = (
        r"(?:ed|ing|[ai]ble|ly|ive|less|ous|al|ent|ect|valid|secure|safe|where|ary)$"
        r"|^(?:strong|secret|public|private|broken|chosen|known|shown|unique|random|simple|enough|plaintext|written"
        r"|forgotten|given|stolen|unset|reset|wrong|short|blank|right|there|below|above|stale|taken|again|legacy)$"
    )
    return _is_literal(found) and not _has(describes, found.value)


def _is_app_password(found: _Candidate) -> bool:
    """For sixteen letters, which have fewer vowels than words do."""
    return _has(r"[^aeiouy -]{4}|[jqxz][^aeiou]", found.value) and _is_passphrase(found)


def _is_passphrase(found: _Candidate) -> bool:
    """For plain words, unless they make a sentence."""
    return not _has(rf"(?:^| )(?:{_LINKS}|{_SMALL_WORDS})(?: |$)|^\w+(?:ed|ing|ly)\b", found.value)


def _is_cookie(found: _Candidate) -> bool:
    values = (pair.partition(b"=")[2] for pair in found.value.split(b";"))
    return any(_is_unlike_words(found._replace(value=value)) for value in values)


# Where a secret stands.

_QUOTED = r"""(?:[bru]?"((?:[^"\\\n]|\\.)+)"|[bru]?'([^'\n]+)'|\\"([^"\\\n]+)\\"|`([^`\s]+)`)"""
_ACCENTED = r"[\xc3-\xd5][\x80-\xbf]"  # also Greek and Cyrillic, but not scripts written without spaces
# A bare value ends at a space or quote, less closing punctuation, or before the next `&name=` or `;Name=`.
_BARE = (
    rf"""((?:[^\0- "'`,;=\\\x7f-\xff]|{_ACCENTED})(?:[^\0- "'`\x7f-\xff]|{_ACCENTED})*?)"""
    r"""(?:[&;,]\w+(?: \w+)?[=:]|[.,;)\]}]*(?:[\0- "'`\x7f-\xc2\xd6-\xff]|\\[n"]|</|$))"""
)
_VALUE = f"(?:{_QUOTED}|{_BARE})"
_ASSIGNED = (
    r"(?i:[_-]?\d|[_-](?:base|prod|production|staging|dev|test|live|value))?"
    r"""(?:\\?["']\]?|\*\*)?(?:: *(?:&?str|[Ss]tring) *=|[ \t]*(?::=|=>|:\*\*|[:=]))[ \t]*""" + _VALUE
)
_PASSWORD = (
    r"(?:[\w.-]*(?i:pass(?:word|wd|phrase)|(?:db|mysql|smtp|mail|user|admin|root|redis)_?p(?:ass|wd?))"
    r"|\bPwd|(?i:\b|_)(?i:psk)|[?&;]p(?:wd?|ass))"
)
_KEY = (
    r"(?i:(?:api|access|secret|private|signing|encryption|auth|master|license|app|subscription|role)[_-]?key"
    r"|(?:client|app|api|jwt|session|signing|webhook|consumer)[_-]?secret"
    r"|(?:access|refresh|auth|api|bearer|bot|session|private)[_-]?token)"
)
_SPOKEN = r"(?: (?:for|of|to|on)(?: [\w.@-]+){1,3})? (?:is|was)(?: now| still)?:? " + _VALUE
_HEADER = r"""\\?["']?\]?[ \t]*[:=,][ \t]*\\?["']?"""
_TOKEN = r"([\w.~+/-]+[\w+/-]=*)"
_CURL = r"\bcurl\b(?:[^\n|]|\\\r?\n)*?\s(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])"
_USER = r"(?:\d*[A-Za-z_$][\w.@$-]*)?"  # not a number, as in a later `docker run -u 1000:1000`
_WORD = r"[^\s|;&-][^\s|;&]*"
# What stands before the password in a command of each program.
_PASSWORD_ARGUMENTS = {
    r"sshpass|(?:docker|podman|helm|az|oc|cf) login|mongo(?:sh|dump|restore|import|export)?|cqlsh|cypher-shell": "-p ?",
    r"sqlcmd|bcp|[iot]sql|mosquitto_[ps]ub|ipmitool|(?:un)?zip": "-P ?",
    r"redis-cli|valkey-cli": "-a ",
    r"ldap(?:search|add|modify|delete|whoami|passwd)": "-w ?",
    r"security [a-z-]+(?:keychain|password)": "-[pw] ",
    r"ssh-keygen": "-[NP] ",
    r"signtool|[wx]freerdp": "/p[ :]",
    r"ssm put-parameter": "--value[ =]",
    r"lftp": r"-u [\w.@-]+,",
    r"net use": r"/user:\S+ ",
    r"7za?|(?:un)?rar": "-p",
    r"keytool|jarsigner": r"-\w*(?:store|key)pass ",
    r"openssl|apksigner": "pass:",
    r"smbclient|rpcclient": r"-U ?[\w.\\/-]+%",
    r"https?|xh": r"(?:-a |--auth[ =])[\w.@-]+:",
    r"htpasswd": rf"-\w*(?:nb|b\w*n)\w* {_WORD} |-\w*b\w* {_WORD} {_WORD} ",
    r"rabbitmqctl": rf"(?:add_user|change_password) {_WORD} ",
}
# Up to the end of the command, which holds no other program's options.
_OWN_ARGUMENTS = r"""(?: (?:[^\n|;&"'`]|"[^"\n]*"|'[^'\n]*'|\\\r?\n)*?)? """
_USER_OPTION = rf"(?:-[uU] ?|--user(?:name)?[ =]){_WORD}"
_SAYS_PASSWORD = (
    r"(?:(?:(?i:\b(?:pass(?:words?|wd|phrase|code|wort)|pwd?|creds|credentials|contraseña|mot de passe|senha))"
    r"|[a-z]Password|requirepass|(?:the|my|db|admin|root) pass|PIN)\b|[Пп]ароль|密码|パスワード)"
)
_LOGS_IN = r"(?i:\b(?:log|sign)\w* ?in (?:with|as))"
# After any other word, "password" only says what kind of thing is meant, as in "the password field".
_LINKS = (
    "for|of|to|on|in|from|at|is|was|are|as|and|or|I|we|you|that|which|should|will|has|here|with|für|pour|de|del|para"
)
_SMALL_WORDS = (
    "the|a|an|it|not|no|too|so|very|still|now|also|only|just|never|always|when|if|but|by|be|my|your|does|long"
)
_WITH_A_DIGIT = r"((?:[A-Za-z][\w!@#$%^&*-]*\d|\d+[A-Za-z]\w{5})[\w!@#$%^&*-]*)"
_TAKES_A_SECRET = (
    r"(?:--password-stdin|--with-token|secrets? (?:set|create|put|add)|sudo -S|chpasswd"
    r"| (?:add|set|put|create) [\w./-]*(?i:password|secret|token|_key))"
)
_BASE64 = r"[A-Za-z0-9+/=]"
_KEY_LINE = r"[A-Za-z0-9+/]{16,}=*"
# Between a key's lines: line breaks, real or escaped, string quoting, quote marks and line numbers.
_GAP = r"""(?:[\s"',>#]|\s\+\s|\\+[nr]|\d+[\t:|])"""
_KEY_START = (
    rf"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----{_GAP}*"
    rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*{_GAP}+)*"
)

_VENDOR_TOKENS = {
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    "GitLab token": r"gl(?:pat|dt|rt|cbt|ptt|ft|oas|agent|soat|imt)-[\w-]{20,}(?:\.\w\w\.\w{9})?",
    "Slack token": r"(?:xoxe\.)?(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{14,}",
    "Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}=*",
    "Anthropic key": r"sk-ant-[a-z]+\d\d-[\w-]{20,}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "Google key": r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}[\w-]",
    "cuecard token": r"cuecard_[0-9a-f]{64}\b",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "PyPI token": r"pypi-AgE[\w-]{40,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "SendGrid key": r"SG\.[\w-]{20,}\.[\w-]{30,}",
    "Twilio key": r"SK[0-9a-f]{32}\b",
    "JWT": r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
}

# Of two rules that find the same value, the earlier one names it.
_RULES = (
    *(_Rule(kind, rf"(?:\b|_|\\[nt]|%3D)({token})", _is_filled_in) for kind, token in _VENDOR_TOKENS.items()),
    _Rule(
        "private key",
        rf"{_KEY_START}({_KEY_LINE}(?:{_GAP}+{_BASE64}+)*?){_GAP}*-----END",
        _is_filled_in,
    ),
    # Cut short: whole lines only, and a last piece at the very end, so that prose after it survives.
    _Rule(
        "private key",
        rf"{_KEY_START}({_KEY_LINE}(?:{_GAP}+{_KEY_LINE})*(?:\r?\n{_BASE64}+$)?)",
        _is_filled_in,
    ),
    _Rule("Azure key", rf"(?i:AccountKey|SharedAccessKey)=({_BASE64}{{20,}})", _is_filled_in),
    _Rule("URL signature", r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{20,})", _is_filled_in),
    _Rule(
        "webhook URL",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w@/-]{12,})"
        r"|api\.telegram\.org/bot(\d+:[\w-]{30,})",
        _is_filled_in,
    ),
    _Rule("URL password", r"""://[^\s:/?#"'`\[]*:([^\s/?"'`]+)@[\w\[${<]""", _is_literal),
    _Rule("URL password", r"""\w+://[^\s:/?#@"'`\[]*:([^\s/?"'`]*[/?][^\s"'`]*)@[\w\[]""", _is_awkward_url_password),
    _Rule(
        "URL password", r"""\w:([^\s:/"'`][^\s"'`]*|/[^\s/"'`][^\s"'`]*)@(?:tcp[46]?|unix|cloudsql)\(""", _is_literal
    ),
    _Rule("URL password", r"""://([\w-]{20,})(?::|:x-oauth-basic)?@[\w\[]""", _is_generated),
    _Rule("URL password", r"""(?:\b(?:sqlplus|rman|expdp|impdp)(?: -\w+)* |:thin:)\w+/([^\s"'`]+)@\S""", _is_literal),
    _Rule(
        "authorization header",
        rf"(?i:authorization{_HEADER}(?:bearer|basic|token|bot|apikey) +){_TOKEN}",
        lambda found: _is_unlike_words(found) or (_has(r"[a-z][A-Z].*[A-Z=]", found.value) and _is_literal(found)),
    ),
    _Rule("authorization header", rf"(?i:authorization{_HEADER}|\bbearer +){_TOKEN}", _is_bearer_token),
    _Rule("cookie", rf"(?i:set-cookie){_HEADER}[\w.-]+=([\w.%+/=:|~-]+)", _is_unlike_words),
    _Rule(
        "cookie",
        rf"(?i:(?:^|[^\w-])cookie){_HEADER}([\w.-]+=[\w.%+/=:|~$-]*(?:; ?[\w.-]+=[\w.%+/=:|~$-]*)*)",
        _is_cookie,
    ),
    _Rule("password", rf"""{_CURL}(?:"[^\s:"]*:([^"\n]+)"|'[^\s:']*:([^'\n]+)'|{_USER}:{_VALUE})""", _is_literal),
    _Rule("secret", rf"""{_CURL}["']?([\w.+/=-]{{12,}}):""", _is_generated),
    _Rule("password", rf"\b(?:mysql|mariadb)[a-z-]*{_OWN_ARGUMENTS}-p{_VALUE}", _is_argument),
    _Rule(
        "password",
        rf"(?:--(?:[a-z]+-)*(?:pass(?:word|wd|phrase)?|pwd?)| -(?i:password|pw)) +{_VALUE}",
        _is_option_value,
    ),
    *(
        _Rule("password", rf"\b(?:{program}){_OWN_ARGUMENTS}(?:{lead}){_VALUE}", _is_argument)
        for program, lead in _PASSWORD_ARGUMENTS.items()
    ),
    _Rule("password", r"""(?i:\b(?:password|identified by)) \\?'([^'\n]+?)\\?'(?:[;"]| [A-Z]|$)""", _is_literal),
    _Rule("secret", rf"\b(?:echo|printf) (?:-n )?{_VALUE} ?\|[^\n|]*?{_TAKES_A_SECRET}", _is_literal),
    _Rule("secret", rf"\bsecret set [^\n|]*?(?:--body|-b)[ =]{_VALUE}", _is_literal),
    _Rule("secret", rf"\bset [\w./:@-]*(?:{_KEY}|(?i:password|token|secret)) {_VALUE}", _is_unlike_words),
    # A call that is given a secret's name and then its value, or a user's name and then a password.
    _Rule(
        "secret",
        rf"""\(\s*["'](?:[A-Z_]*(?:SECRET|PASSWORD|TOKEN|_KEY|_SALT)\w*|{_PASSWORD}|[\w.-]*{_KEY})["'], *{_QUOTED}""",
        lambda found: _is_unlike_words(found) and not _has(r"\s|(?i:password)", found.value),
    ),
    _Rule("password", rf"""\bdefine\( *["']\w*PASS(?:WORD)?["'], *{_QUOTED}""", _is_literal),
    _Rule(
        "password",
        rf"""(?:(?i:auth|credentials?|\.login)|AuthenticationToken) ?[=:]? ?[(\[] *"""
        rf"""(?:"[^"\n]*"|'[^'\n]*'|[\w.]+), *{_QUOTED} *[,)\]]""",
        lambda found: _is_credential(found) and not _has(r"^[a-z_.]*$", found.value),
    ),
    _Rule("password", rf"(?i:ConvertTo-SecureString(?: -(?:String|AsPlainText|Force))*) {_QUOTED}", _is_literal),
    _Rule(
        "cookie", r"""\bcurl\b[^\n|]*? (?:-b|--cookie) ["']?([\w.-]+=[^"'\n ]+(?: [\w.-]+=[^"'\n ]+)*)""", _is_cookie
    ),
    _Rule("password", _PASSWORD + _ASSIGNED, _is_credential),
    _Rule("password", r"(?i:\bpass(?:word|phrase|code))" + _SPOKEN, _is_spoken),
    _Rule("password", r"<(?i:password)>([^<\s]+)</", _is_literal),
    _Rule("secret", rf"[\w.-]*{_KEY}{_ASSIGNED}", _is_credential),
    _Rule("secret", rf"[\w.-]*(?i:token|secret|credentials?|_auth|_pass|_pwd){_ASSIGNED}", _is_token),
    _Rule("secret", rf"--(?:[a-z]+-)*(?:token|secret|(?:api|access|secret)-?key) +{_VALUE}", _is_bearer_token),
    _Rule(
        "secret",
        rf"(?i:\b(?:token|secret|(?:api|access|secret)[ _-]?key))(?:{_SPOKEN}|: {_VALUE})",
        _is_token,
    ),
    _Rule("secret", rf"(?:\w*[_.-]|\w+ |\b)(?i:key){_ASSIGNED}|\w*[a-z]Key{_ASSIGNED}", _is_key),
    *(
        _Rule("password", pattern, is_secret, is_guess=True)
        for pattern, is_secret in (
            (rf" {_USER_OPTION}{_OWN_ARGUMENTS}-[pP] ?{_VALUE}", _is_likely_password),
            (rf" -[pP] ?({_WORD}) {_USER_OPTION}", _is_likely_password),
            (rf"""{_SAYS_PASSWORD}["'*]*(?: +| *[:=]\s*){_VALUE}""", _is_likely_password),
            (
                rf"{_SAYS_PASSWORD}(?: (?:for|of|to|on|in|I|we|that)(?: [\w.@'-]+){{1,7}}?)?(?: should| will)?"
                rf"(?: (?:is|ist|est?|was|to|as|be|are)(?: now| still)?:?|'s|:| [=-]>?)\s+{_VALUE}",
                _is_likely_password,
            ),
            (
                rf"(?i:\b(?:log ?in|sign in|creds|credentials)\b).{{0,40}}? [\w.@-]+(?: / |[/:]){_VALUE}",
                _is_likely_password,
            ),
            (rf"(?:\bpass|(?i:_pass|(?:\b|_)(?:pwd?|secret|token|pin))){_ASSIGNED}", _is_likely_password),
            (rf"""(?:PASSWORD|_(?:PASS|SECRET|TOKEN|KEY))["']?(?:,?\s+"?value"?:| ) *{_VALUE}""", _is_likely_password),
            (
                rf"""(?:{_SAYS_PASSWORD}(?:\W*[^\w\s].{{0,50}}?| (?:{_LINKS}|(?:is|was|re)?set|\w+ed)\b.{{0,50}}?)?"""
                rf"""|{_LOGS_IN}.{{0,50}}?)[ "'`(]{_WITH_A_DIGIT}""",
                _is_typical_password,
            ),
            (
                rf"{_SAYS_PASSWORD}(?: (?:{_LINKS})(?: \S+){{1,6}}?)? (?:ist|lautet|est?|è|é|är|er):? {_VALUE}",
                _is_likely_password,
            ),
            (
                r"(?im:\bpass(?:word|phrase)(?: (?:for|of|to|on)(?: [\w.@-]+){1,3})?(?: is:?|:) "
                r"(?-i:([a-z]+(?: [a-z]+){2,11}?))(?:[.,;!](?: |$)|$| (?:and|but|so|for) ))",
                _is_passphrase,
            ),
            (r"(?i:\bapp(?:-specific)? password)\b.{0,40}?\b([a-z]{4}(?:[ -]?[a-z]{4}){3})\b", _is_app_password),
            (
                rf""" (?:-[uU] ?|--(?:user|auth|creds|credentials)[ =])["']?[A-Za-z][\w.@-]*:{_VALUE}""",
                _is_likely_password,
            ),
            (
                rf"""(?:^|[\s"'`]){_WITH_A_DIGIT}["'`]? (?:is|as|for)(?: \w+){{0,3}} {_SAYS_PASSWORD}""",
                _is_likely_password,
            ),
            (rf"(?:[?&]{_KEY}=|--(?:token|api-key)[ =])([A-Za-z\d.]{{16,}})(?:[^\w(-]|$)", _is_literal),
            (r"\b(?i:pin|passcode)(?: code)?(?: is|:|=) ?(\d{4,8})\b", _is_literal),
            (rf"[A-Z0-9_]+_(?:PASS|PWD?|SECRET): +{_VALUE}", _is_credential),
            (rf" {_USER_OPTION} --pass(?:word)? {_VALUE}", _is_literal),
            (r"""\b\w+:([^\s:"'`]+)@[a-z][\w.-]*:\d{2,5}\b""", _is_unlike_words),
            (r"\b(?:host|user|dbname)=\S+ password=([^\s,;)]+)(?:\s|$)", _is_literal),
            (
                r"(?im:\bpass(?:word|phrase)(?: (?:for|of|to|on)(?: [\w.@-]+){1,3})?(?: is:?|:) "
                r"(?-i:([A-Za-z][a-z]{4,}))(?:[.,;!](?: |$)|$| and | but ))",
                _is_last_word,
            ),
        )
    ),
)
