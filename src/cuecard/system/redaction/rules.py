"""Where a secret stands in text: each pattern, and the check that its value must pass."""

from collections.abc import Callable
from typing import NamedTuple

from cuecard.system.redaction import values
from cuecard.system.redaction.values import Candidate


class _Rule(NamedTuple):
    kind: str
    pattern: str  # the one group that takes part in a match is the value
    is_secret: Callable[[Candidate], bool]
    is_guess: bool = False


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
    r"create secret": r"--from-literal[ =][\w.-]+=",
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
    r"(?:(?:(?i:\b(?:pass(?:words?|wd|phrase|code|wort)|pwd?|creds|credentials|contraseña|mot de passe|senha"
    r"|wachtwoord|kennwort|lösenord|passord|salasana|hasło|heslo|parola))"
    r"|[a-z]Password|requirepass|(?:the|my|db|admin|root) pass|PIN)\b|[Пп]ароль|密码|パスワード)"
)
_LOGS_IN = r"(?i:\b(?:log|sign)\w* ?in (?:with|as))"
_WITH_A_DIGIT = r"((?:[A-Za-z][\w!@#$%^&*-]*\d|\d+[A-Za-z]\w{5})[\w!@#$%^&*-]*)"
# A command or a call that makes an account or logs in, by its name.
_FOR_AN_ACCOUNT = (
    r"(?i:(?:create|add|new|make|seed|setup|set|reset|change|init|register)[-_:]?(?:super|admin[-_]?)?"
    r"(?:user|admin|account|pass(?:word|wd)?)|\b(?:user|admin|account)s?[-_: ]?(?:add|create|new)|\bnet user"
    r"|passwd|\b(?:log|sign)[-_]?in|\bauth(?:enticate)?|\.bind)(?:\.[a-z]{2,3})?"
)
_ACCOUNT = r"(?:admin|administrator|root|superuser|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
_TAKES_A_SECRET = (
    r"(?:--password-stdin|--with-token|secrets? (?:versions )?(?:set|create|put|add)|sudo -S|chpasswd"
    r"| (?:add|set|put|create) [\w./-]*(?i:password|secret|token|_key))"
)
# What stands before the password in a URL's query, or among the `Name=value;` of ADO.NET, ODBC and JDBC.
_IN_A_CONNECTION = r"(?:://\S*[?&;]|\b(?:server|host|data source|database|user(?: id|name)?|uid)=[^;\n]+; ?)"
_LETTERS = r"[A-Za-z]{6,64}"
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
RULES = (
    *(_Rule(kind, rf"(?:\b|_|\\[nt]|%3D)({token})", values.is_filled_in) for kind, token in _VENDOR_TOKENS.items()),
    _Rule(
        "private key",
        rf"{_KEY_START}({_KEY_LINE}(?:{_GAP}+{_BASE64}+)*?){_GAP}*-----END",
        values.is_filled_in,
    ),
    # Cut short: whole lines only, and a last piece at the very end, so that prose after it survives.
    _Rule(
        "private key",
        rf"{_KEY_START}({_KEY_LINE}(?:{_GAP}+{_KEY_LINE})*(?:\r?\n{_BASE64}+$)?)",
        values.is_filled_in,
    ),
    _Rule("Azure key", rf"(?i:AccountKey|SharedAccessKey)=({_BASE64}{{20,}})", values.is_filled_in),
    _Rule("URL signature", r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{20,})", values.is_filled_in),
    _Rule(
        "webhook URL",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w@/-]{12,})"
        r"|api\.telegram\.org/bot(\d+:[\w-]{30,})",
        values.is_filled_in,
    ),
    _Rule("URL password", r"""://[^\s:/?#"'`\[]*:([^\s/?"'`]+)@[\w\[${<]""", values.is_literal),
    _Rule(
        "URL password", r"""\w+://[^\s:/?#@"'`\[]*:([^\s/?"'`]*[/?][^\s"'`]*)@[\w\[]""", values.is_awkward_url_password
    ),
    _Rule(
        "URL password",
        r"""\w:([^\s:/"'`][^\s"'`]*|/[^\s/"'`][^\s"'`]*)@(?:tcp[46]?|unix|cloudsql)\(""",
        values.is_literal,
    ),
    _Rule("URL password", r"""://([\w-]{20,})(?::|:x-oauth-basic)?@[\w\[]""", values.is_generated),
    _Rule(
        "URL password", r"""(?:\b(?:sqlplus|rman|expdp|impdp)(?: -\w+)* |:thin:)\w+/([^\s"'`]+)@\S""", values.is_literal
    ),
    _Rule(
        "authorization header",
        rf"(?i:authorization{_HEADER}(?:bearer|basic|token|bot|apikey) +){_TOKEN}",
        lambda found: (
            values.is_unlike_words(found)
            or (values.has(r"[a-z][A-Z].*[A-Z=]", found.value) and values.is_literal(found))
        ),
    ),
    _Rule("authorization header", rf"(?i:authorization{_HEADER}|\bbearer +){_TOKEN}", values.is_bearer_token),
    _Rule("cookie", rf"(?i:set-cookie){_HEADER}[\w.-]+=([\w.%+/=:|~-]+)", values.is_unlike_words),
    _Rule(
        "cookie",
        rf"(?i:(?:^|[^\w-])cookie){_HEADER}([\w.-]+=[\w.%+/=:|~$-]*(?:; ?[\w.-]+=[\w.%+/=:|~$-]*)*)",
        values.is_cookie,
    ),
    _Rule("password", rf"""{_CURL}(?:"[^\s:"]*:([^"\n]+)"|'[^\s:']*:([^'\n]+)'|{_USER}:{_VALUE})""", values.is_literal),
    _Rule("secret", rf"""{_CURL}["']?([\w.+/=-]{{12,}}):""", values.is_generated),
    _Rule("password", rf"\b(?:mysql|mariadb)[a-z-]*{_OWN_ARGUMENTS}-p{_VALUE}", values.is_argument),
    _Rule(
        "password",
        rf"(?:--(?:[a-z]+-)*(?:pass(?:word|wd|phrase)?|pwd?)| -(?i:password|pw)) +{_VALUE}",
        values.is_option_value,
    ),
    *(
        _Rule("password", rf"\b(?:{program}){_OWN_ARGUMENTS}(?:{lead}){_VALUE}", values.is_argument)
        for program, lead in _PASSWORD_ARGUMENTS.items()
    ),
    _Rule("password", r"""(?i:\b(?:password|identified by)) \\?'([^'\n]+?)\\?'(?:[;"]| [A-Z]|$)""", values.is_literal),
    _Rule("secret", rf"\b(?:echo|printf) (?:-n )?{_VALUE} ?\|[^\n|]*?{_TAKES_A_SECRET}", values.is_literal),
    _Rule("secret", rf"\bsecret set [^\n|]*?(?:--body|-b)[ =]{_VALUE}", values.is_literal),
    _Rule("secret", rf"\bset [\w./:@-]*(?:{_KEY}|(?i:password|token|secret)) {_VALUE}", values.is_unlike_words),
    # A call that is given a secret's name and then its value, or a user's name and then a password.
    _Rule(
        "secret",
        rf"""\(\s*["'](?:[A-Z_]*(?:SECRET|PASSWORD|TOKEN|_KEY|_SALT)\w*|{_PASSWORD}|[\w.-]*{_KEY})["'], *{_QUOTED}""",
        lambda found: values.is_unlike_words(found) and not values.has(r"\s|(?i:password)", found.value),
    ),
    _Rule("password", rf"""\bdefine\( *["']\w*PASS(?:WORD)?["'], *{_QUOTED}""", values.is_literal),
    _Rule(
        "password",
        rf"""(?:(?i:auth|credentials?|\.login)|AuthenticationToken) ?[=:]? ?[(\[] *"""
        rf"""(?:"[^"\n]*"|'[^'\n]*'|[\w.]+), *{_QUOTED} *[,)\]]""",
        lambda found: values.is_credential(found) and not values.has(r"^[a-z_.]*$", found.value),
    ),
    _Rule("password", rf"(?i:ConvertTo-SecureString(?: -(?:String|AsPlainText|Force))*) {_QUOTED}", values.is_literal),
    _Rule(
        "cookie",
        r"""\bcurl\b[^\n|]*? (?:-b|--cookie) ["']?([\w.-]+=[^"'\n ]+(?: [\w.-]+=[^"'\n ]+)*)""",
        values.is_cookie,
    ),
    _Rule("password", _PASSWORD + _ASSIGNED, values.is_credential),
    _Rule("password", r"(?i:\bpass(?:word|phrase|code))" + _SPOKEN, values.is_spoken),
    _Rule("password", r"<(?i:password)>([^<\s]+)</", values.is_literal),
    _Rule("secret", rf"[\w.-]*{_KEY}{_ASSIGNED}", values.is_credential),
    _Rule("secret", rf"[\w.-]*(?i:token|secret|credentials?|_auth|_pass|_pwd){_ASSIGNED}", values.is_token),
    _Rule("secret", rf"--(?:[a-z]+-)*(?:token|secret|(?:api|access|secret)-?key) +{_VALUE}", values.is_bearer_token),
    _Rule(
        "secret",
        rf"(?i:\b(?:token|secret|(?:api|access|secret)[ _-]?key))(?:{_SPOKEN}|: {_VALUE})",
        values.is_token,
    ),
    _Rule("secret", rf"(?:\w*[_.-]|\w+ |\b)(?i:key){_ASSIGNED}|\w*[a-z]Key{_ASSIGNED}", values.is_key),
    *(
        _Rule("password", pattern, is_secret, is_guess=True)
        for pattern, is_secret in (
            (rf" {_USER_OPTION}{_OWN_ARGUMENTS}-[pP] ?{_VALUE}", values.is_likely_password),
            (rf" -[pP] ?({_WORD}) {_USER_OPTION}", values.is_likely_password),
            (rf"""{_SAYS_PASSWORD}["'*]*(?: +| *[:=]\s*){_VALUE}""", values.is_likely_password),
            (
                rf"{_SAYS_PASSWORD}(?: (?:for|of|to|on|in|I|we|that)(?: [\w.@'-]+){{1,7}}?)?(?: should| will)?"
                rf"(?: (?:is|ist|est?|was|to|as|be|are)(?: now| still)?:?|'s|:| [=-]>?)\s+{_VALUE}",
                values.is_likely_password,
            ),
            (
                rf"(?i:\b(?:log ?in|sign in|creds|credentials)\b).{{0,40}}? [\w.@-]+(?: / |[/:]){_VALUE}",
                values.is_likely_password,
            ),
            (rf"(?:\bpass|(?i:_pass|(?:\b|_)(?:pwd?|secret|token|pin))){_ASSIGNED}", values.is_likely_password),
            (
                rf"""(?:PASSWORD|_(?:PASS|SECRET|TOKEN|KEY))["']?(?:,?\s+"?value"?:| ) *{_VALUE}""",
                values.is_likely_password,
            ),
            (
                rf"""(?:{_SAYS_PASSWORD}(?:\W*[^\w\s].{{0,50}}?"""
                rf"""| (?:{values.LINKS}|(?:is|was|re)?set|\w+ed)\b.{{0,50}}?)?"""
                rf"""|{_LOGS_IN}.{{0,50}}?)[ "'`(]{_WITH_A_DIGIT}""",
                values.is_typical_password,
            ),
            (
                rf"{_SAYS_PASSWORD}(?: (?:{values.LINKS})(?: \S+){{1,6}}?)? (?:ist|lautet|est?|è|é|är|er):? {_VALUE}",
                values.is_likely_password,
            ),
            (
                r"(?im:\bpass(?:word|phrase)(?: (?:for|of|to|on)(?: [\w.@-]+){1,3})?(?: is:?|:) "
                r"(?-i:([a-z]+(?: [a-z]+){2,11}?))(?:[.,;!](?: |$)|$| (?:and|but|so|for) ))",
                values.is_passphrase,
            ),
            (r"(?i:\bapp(?:-specific)? password)\b.{0,40}?\b([a-z]{4}(?:[ -]?[a-z]{4}){3})\b", values.is_app_password),
            (
                rf""" (?:-[uU] ?|--(?:user|auth|creds|credentials)[ =])["']?[A-Za-z][\w.@-]*:{_VALUE}""",
                values.is_likely_password,
            ),
            (
                rf"""(?:^|[\s"'`]){_WITH_A_DIGIT}["'`]? (?:is|as|for)(?: \w+){{0,3}} {_SAYS_PASSWORD}""",
                values.is_likely_password,
            ),
            (rf"(?:[?&]{_KEY}=|--(?:token|api-key)[ =])([A-Za-z\d.]{{16,}})(?:[^\w(-]|$)", values.is_literal),
            (rf"{_FOR_AN_ACCOUNT}(?: -\S*)*(?: {_WORD}){{1,2}}? {_VALUE}", values.is_made_up),
            (rf"""{_FOR_AN_ACCOUNT}\( *(?:"[^"\n]*"|'[^'\n]*'|[\w.]+), *{_QUOTED}""", values.is_made_up),
            (rf"""(?:^|[\s"'`]){_ACCOUNT}["'`]?(?:,| /| with| and)? {_VALUE}""", values.is_made_up),
            (rf"{_SAYS_PASSWORD}(?: \w+){{1,3}}: {_VALUE}", values.is_made_up),
            (
                rf"""(?:^|[\s"'`]){_WITH_A_DIGIT}["'`]?,? """
                rf"""(?:(?:that|which|it) )?(?:is|was)(?: \w+){{0,4}} {_SAYS_PASSWORD}""",
                values.is_made_up,
            ),
            (
                r"(?i:\b(?:seed|recovery|mnemonic|secret) (?:phrase|words)|\bmnemonic)(?: is:?|:|=) ?[\"']?"
                r"((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b",
                values.is_filled_in,
            ),
            (
                r"(?i:\b(?:recovery|backup|2fa|mfa|one-time|verification) codes?)(?: is| are|:|=)+ ?"
                r"(\w*\d[\w-]{3,}(?:,? \w*\d[\w-]{3,})*)",
                values.is_filled_in,
            ),
            (r"\b(?i:pin|passcode)(?: code)?(?: is|:|=) ?(\d{4,8})\b", values.is_literal),
            (r"\b(?:PIN|(?i:passcode)) (?:for|of|to|on)(?: [\w.@'-]+){1,4}(?: is|:) (\d{4,8})\b", values.is_literal),
            (rf"[A-Z0-9_]+_(?:PASS|PWD?|SECRET): +{_VALUE}", values.is_credential),
            (rf" {_USER_OPTION} --pass(?:word)? {_VALUE}", values.is_literal),
            (r"""\b\w+:([^\s:"'`]+)@[a-z][\w.-]*:\d{2,5}\b""", values.is_unlike_words),
            (r"\b(?:host|user|dbname)=\S+ password=([^\s,;)]+)(?:\s|$)", values.is_literal),
            (rf"(?i:{_IN_A_CONNECTION}(?:password|passwd|pwd?|pass)=)({_LETTERS})(?:[;&\s\"'`]|$)", values.is_literal),
            (
                rf"(?im:\b(?:pass(?:word|phrase|wd)|pw)(?: (?:for|of|to|on)(?: [\w.@-]+){{1,3}})?(?: is:? |: |=)"
                rf"|\b(?:user(?:name)?|login):? [\w.@-]+(?:,? |\s+)(?:pass(?:word)?:?|pw:?|/) )"
                rf"({_LETTERS})(?m:[.,;!](?: |$)|\r?$| (?:and|but|so) )",
                values.is_joined_words,
            ),
            (
                r"(?im:\b(?:pass(?:word|phrase)|pw)(?: (?:for|of|to|on)(?: [\w.@-]+){1,3})?(?: is:?|:|, it's) "
                r"\"?(?-i:([A-Za-z][a-z]{4,}))\"?(?:[.,;!](?: |$)|$| (?:and|but|so) ))",
                values.is_last_word,
            ),
            (
                r"(?i:\bpass(?:word|phrase)(?: \w+){0,2} (?:changed|reset) to) \"?([A-Za-z][a-z]{9,})\b",
                values.is_last_word,
            ),
        )
    ),
)
