"""Invented secrets, in the shapes in which tools print them and people type them. The cases are model-written.

A case is a line. `«kind»` is a secret to generate, `⟦kind⟧` a generated value that must stay, and `⏎` a line break.
"""

import base64
import re
import string
import uuid

ALNUM = string.ascii_letters + string.digits
WORDS = ["maple", "otter", "quartz", "harbor", "violet", "falcon", "tundra", "pepper", "walnut", "comet", "lagoon"]


def _drawn(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def _with_luhn(body):
    total = sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(reversed(body)))
    return body + str(-total % 10)


def _card(rng):
    start = rng.choice(["4", "51", "55", "2221", "6011", "3530"])
    return _with_luhn(start + _drawn(rng, string.digits, 15 - len(start)))


def _iban(rng):
    country, bank, digits = rng.choice([("DE", "", 18), ("GB", "NWBK", 14), ("NL", "ABNA", 10), ("FR", "", 23)])
    account = bank + _drawn(rng, string.digits, digits)
    check = 98 - int("".join(str(int(each, 36)) for each in f"{account}{country}00")) % 97
    return f"{country}{check:02}{account}"


def _in_fours(text, gap):
    return gap.join(re.findall(".{1,4}", text))


def _password(rng):
    word, other = rng.sample(WORDS, 2)
    return rng.choice(
        [
            f"{word}{rng.randrange(10, 9999)}",
            f"{word.title()}{rng.randrange(1990, 2030)}!",
            f"{word.title()}-{other}-{rng.randrange(10, 99)}",
            f"{word.title()}_{other.title()}{rng.randrange(10, 99)}",
            _drawn(rng, ALNUM, 11) + _drawn(rng, string.digits, 1),
            _strong(rng),
        ]
    )


def _strong(rng):
    middle = [*_drawn(rng, ALNUM, 11), *_drawn(rng, "!@#%^&*", 2), rng.choice(string.digits)]
    return rng.choice(string.ascii_uppercase) + "".join(rng.sample(middle, 14)) + rng.choice(string.ascii_lowercase)


_SIZED = {
    "hex": lambda rng, size: _drawn(rng, "0123456789abcdef", size),
    "HEX": lambda rng, size: _drawn(rng, "0123456789ABCDEF", size),
    "alnum": lambda rng, size: _drawn(rng, ALNUM, size),
    "lower": lambda rng, size: _drawn(rng, string.ascii_lowercase + string.digits, size),
    "upper": lambda rng, size: _drawn(rng, string.ascii_uppercase + "234567", size),
    "digits": lambda rng, size: rng.choice("123456789") + _drawn(rng, string.digits, size - 1),
    "base": lambda rng, size: base64.b64encode(rng.randbytes(size)).decode(),
    "url": lambda rng, size: base64.urlsafe_b64encode(rng.randbytes(size)).decode().rstrip("="),
}
_FIXED = {
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "password": _password,
    "strong": _strong,
    "word": lambda rng: "".join(rng.sample(WORDS, 2)),
    "awkward": lambda rng: f"{_drawn(rng, ALNUM, 5)}{rng.choice('/@#?')}{_drawn(rng, ALNUM, 6)}7",
    "card": _card,
    "card-spaced": lambda rng: _in_fours(_card(rng), rng.choice(" -")),
    "amex": lambda rng: re.sub(r"(.{4})(.{6})", r"\1 \2 ", _with_luhn("37" + _drawn(rng, string.digits, 12)), count=1),
    "iban": _iban,
    "iban-spaced": lambda rng: _in_fours(_iban(rng), " "),
    "ssn": lambda rng: f"{rng.randrange(100, 665)}-{rng.randrange(10, 99)}-{rng.randrange(1000, 9999)}",
    "nino": lambda rng: f"{_drawn(rng, 'ACEHJLMPRSWXY', 2)}{_drawn(rng, string.digits, 6)}{rng.choice('ABCD')}",
    "cpf": lambda rng: "{}.{}.{}-".format(*rng.sample(range(100, 999), 3)) + str(rng.randrange(10, 99)),
}


def filled(case, rng):
    """The case's text, and the values generated for it."""
    values = []

    def generate(match):
        kind, size = match.groups()
        values.append(_SIZED[kind](rng, int(size)) if size else _FIXED[kind](rng))
        return values[-1]

    return re.sub(r"[«⟦]([A-Za-z-]+)(\d*)[»⟧]", generate, case.replace("⏎", "\n")), values


def lines(text):
    return text.strip().split("\n")


SECRETS = {
    "named": lines(r"""
export AZURE_OPENAI_KEY=«hex32»
DD_APP_KEY=«hex40» ./report.sh
HEROKU_KEY=«uuid» ./release
MAILGUN=«hex32» npm start
ENCRYPTION_SALT=«base24»
APP_KEY=base64:«base32»
  "key": "«alnum32»",
const stripeKey = "«alnum40»";
client = Client("«alnum32»")
docker run -e MYSQL_ROOT_PW=«password» mysql:8
kubectl create secret generic db --from-literal=pass=«password»
- name: DB_PASSWORD⏎  value: «password»
curl -H 'X-Postmark-Server-Token: «uuid»' https://api.example.com/email
curl -H "DD-APPLICATION-KEY: «hex40»" https://api.example.com/v1/monitor
ENV NPM_TOKEN «uuid»
$env:DB_PASS = "«password»"
"""),
    "command line": lines(r"""
sqlcmd -S db -U sa -P «password» -Q "select 1"
sqlcmd -S db -U sa -P '«word»'
bcp shop.dbo.orders out o.dat -U sa -P«password»
mysql -h db -uroot -p«word» shop
mariadb-dump -u app -p'«password»' shop
curl -u «hex32»: https://api.example.com/v1/charges
curl -su ana:«password» https://example.com
curl --user api:«hex32» https://api.example.com/v3/messages
http -a ana:«password» example.com/private
ldapsearch -x -D cn=admin -w «password» -b dc=example
keytool -list -keystore a.jks -storepass «password»
openssl pkcs12 -in a.p12 -passin pass:«password»
mosquitto_pub -h broker -u app -P «password» -t a
zip -P «password» out.zip report.pdf
htpasswd -b .htpasswd ana «password»
smbclient //nas/share -U ana%«password»
sqlplus scott/«password»@orcl
wandb login «hex40»
vault login «alnum24»
./deploy --pass «password» --env prod
./deploy --key «hex64»
oc login -u dev -p «password» https://cluster.example.com
rabbitmqctl add_user app «password»
./sync.sh prod «alnum32»
"""),
    "address": lines(r"""
dial error: app:«password»@tcp(db:3306)/app
sql.Open("mysql", "root:«awkward»@unix(/tmp/mysql.sock)/shop")
could not connect to postgres://app:«awkward»@db.internal:5432/shop
amqp://worker:«strong»@mq/
curl 'https://maps.example.com/geocode?q=Oslo&key=«hex32»'
GET /data/2.5/weather?q=Oslo&appid=«hex32» 401
https://example.com/login?user=ana&pwd=«password»
https://app.example.com/callback?code=«url32»&state=1
git clone https://«hex40»@github.com/acme/shop.git
https://«hex32»@o12.ingest.example.io/45
https://mainnet.example.io/v3/«hex32»
https://chat.example.com/hooks/«lower26»
jdbc:sqlserver://db;user=sa;password=«password»;encrypt=true
host=db user=app password=«word» dbname=shop
"""),
    "prose": lines(r"""
Here is the Datadog key: «hex32»
Here is the Datadog key:⏎⏎«hex40»
the password is «password»
my password is «word»
The staging db password for the reporting user is «password», try again
log in as admin with password «password»
I changed the password to «password».
pw: «password»
the login is admin / «password»
«hex40» is the token for CI
use the key «uuid» for Heroku
Das Passwort ist «password»
I set the key to `«hex64»` in the config.
"""),
    "unlabelled": lines(r"""
«hex32»
«hex40»
«hex64»
«uuid»
try «hex32» instead
try again with «alnum20»
try again with «alnum40»
use «base30» for the bucket
use «base32» to sign
this one: «url32»
this one: «lower32»
enrol with «upper32»
try «strong»
dop_v1_«hex64»
Error: 401 for shpat_«hex32»
AssertionError: assert '«alnum32»' == ''
"""),
    "personal": lines(r"""
charge «card» again
card «card-spaced», exp 04/29
Ana,Ruiz,«card»,«ssn»
paid with «amex»
cvv «digits3»
refund to «iban»
IBAN: «iban-spaced» BIC COBADEFF
routing number «digits9», account number «digits10»
{"account_number": "«digits11»"}
her SSN is «digits9»
duplicate key (ssn)=(«ssn»)
employee «nino» is missing
cliente «cpf»
passport no. «digits9»
"""),
}

LOOK_ALIKES = lines(r"""
commit ⟦hex40⟧
git cherry-pick ⟦hex40⟧
Revert ⟦hex40⟧, it broke the token refresh
The auth fix is in commit ⟦hex40⟧
⟦hex40⟧ Fix the login form
uses: actions/checkout@⟦hex40⟧ # v4
https://github.com/acme/shop/blob/⟦hex40⟧/src/auth/keys.py
pip install git+https://github.com/acme/lib.git@⟦hex40⟧
Digest: sha256:⟦hex64⟧
⟦hex64⟧  dist/shop-1.0.tar.gz
the md5 is ⟦hex32⟧
checksum = "⟦hex64⟧"
"integrity": "sha512-⟦base64⟧",
golang.org/x/oauth2 v0.21.0 h1:⟦base32⟧
docker logs ⟦hex64⟧
Error response from daemon: No such container: ⟦hex64⟧
request ⟦uuid⟧ timed out
trace_id=⟦hex32⟧
/tmp/build/⟦hex32⟧/out.log
/nix/store/⟦lower32⟧-python3-3.12.4/bin/python
target/debug/deps/shop-⟦hex16⟧
dist/assets/main.⟦hex20⟧.js
https://docs.example.com/document/d/⟦url33⟧/edit
pod/api-⟦hex10⟧-⟦lower5⟧ restarted
ObjectId("⟦hex24⟧")
at 1⟦digits12⟧ and 17⟦digits14⟧
order ⟦digits10⟧ shipped
The key fingerprint is SHA256:⟦url32⟧
cache key: linux-node-⟦hex64⟧
""")
