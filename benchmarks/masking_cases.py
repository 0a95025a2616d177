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
fly secrets set SESSION_SIGNER=«base32»
heroku config:set ALGOLIA_ADMIN=«hex32» -a shop
helm upgrade shop . --set postgresql.auth.postgresPassword=«password»
terraform apply -var 'db_pass=«password»'
<add key="SmtpPassword" value="«password»" />
define('AUTH_SALT', '«url48»');
spring.datasource.password=«word»
wandb.login(key="«hex40»")
headers = {"Ocp-Apim-Subscription-Key": "«hex32»"}
psycopg2.connect(host="db", user="app", password="«word»")
smtp.login("ana@example.com", "«password»")
machine api.example.com login ana password «password»
PINECONE_ENV_KEY: «uuid»
requirepass «password»
vercel env add CRON_SIGNATURE «url32»
aws ssm put-parameter --name /shop/db --type SecureString --value «password»
set GRAFANA_ADMIN_PASS=«password»
      RABBITMQ_DEFAULT_PASS: «word»
'password' => env('DB_PASSWORD', '«password»'),
ds.setPassword("«password»");
requests.get(url, auth=("ana", "«password»"))
new Twilio(accountSid, '«hex32»')
<ApiKey>«uuid»</ApiKey>
PrivateKey = «base32»
curl -H "X-Auth-Key: «hex37»" https://api.example.com/zones
curl -d 'grant_type=password&username=ana&password=«password»' https://example.com/token
CREATE ROLE etl LOGIN ENCRYPTED PASSWORD '«word»' VALID UNTIL 'infinity'
ansible_become_pass=«password»
wrangler secret put SIGNER <<< «url32»
docker build --build-arg ARTIFACTORY_PW=«password» .
export MEILI_MASTER_KEY='«alnum24»'
NEO4J_AUTH=neo4j/«password»
storePassword «password»
props.put("sasl.password", "«password»");
Redis(host="cache", password="«word»")
new NetworkCredential("ana", "«password»")
"Authorization": "Api-Key «alnum32»"
psk="«password»"
  tls.key: «base60»
os.environ["COHERE_KEY"] = "«alnum40»"
curl -d '{"email":"ana@example.com","pass":"«password»"}' localhost:3000/login
ALTER LOGIN sa WITH PASSWORD = '«password»';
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
influx -username admin -password «password» -database metrics
clickhouse-client --user app --password «word» --query 'select 1'
mongosh --host db -u root -p «password»
wget --http-password=«password» https://example.com/a
nmcli dev wifi connect Office password «password»
net use Z: \\nas\share /user:ana «password»
snowsql -a acme -u ana -P «password»
lftp -u ana,«password» ftp.example.com
twine upload -u __token__ -p «url40» dist/*
ngrok config add-authtoken «alnum27»_«alnum21»
sonar-scanner -Dsonar.login=«hex40»
kubeadm join 10.0.0.1:6443 --token «lower6».«lower16»
mc alias set store https://s3.example.com admin «alnum40»
security unlock-keychain -p «password» build.keychain
PGPASSWORD=«word» pg_dump -h db shop
redis-cli -u redis://default:«password»@cache:6379 ping
gpg --batch --passphrase «password» -d a.gpg
ssh-keygen -t ed25519 -N '«password»' -f deploy
az sql server create -n shop --admin-user sa --admin-password «password»
xfreerdp /v:box /u:ana /p:«password»
mount -t cifs //nas/a /mnt -o username=ana,password=«password»
doctl auth init -t «hex64»
./gitlab-runner register --registration-token «url20»
echo 'ana:«password»' | sudo chpasswd
svn checkout --username ana --password «word» https://example.com/svn
nats sub orders --user app --password=«password»
dotnet nuget push a.nupkg -k «lower46»
signtool sign /f a.pfx /p «password» a.exe
MYSQL_PWD=«password» mysqldump shop
mongorestore --uri mongodb://root:«password»@db/admin dump
flyway -user=app -password=«password» migrate
sshpass -p'«word»' scp a.tar box:
npm config set //npm.example.com/:_authToken «uuid»
consul members -token=«uuid»
argocd login cd.example.com --username admin --password «password»
etcdctl --user root:«password» get /a
k3s agent --server https://a:6443 --token «hex48»
codecov -t «uuid»
ConvertTo-SecureString "«password»" -AsPlainText -Force
xcrun notarytool submit a.zip --apple-id ana@example.com --password «lower16»
python manage.py create_admin ana «password»
unzip -P «word» export.zip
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
OperationalError: mysql+pymysql://etl:«awkward»@10.0.0.7/warehouse
MongoServerError: bad auth mongodb+srv://app:«strong»@cluster0.example.net/?retryWrites=true
export HTTPS_PROXY=http://ana:«awkward»@proxy:3128
pip install --index-url https://ci:«alnum32»@pkgs.example.com/simple shop
GET https://api.example.com/v2/quotes?symbol=ABC&apikey=«upper16» 403
wss://stream.example.com/socket?auth=«url24»
https://ping.example.com/«uuid»
Data Source=db;Initial Catalog=shop;UID=sa;PWD=«password»;
rtsp://admin:«password»@192.168.1.9:554/live
Error: connect ECONNREFUSED smtps://mailer:«awkward»@mail.example.com:465
fatal: unable to access 'https://oauth2:«url20»@git.example.com/a/b.git/'
failed to ping: etl:«strong»@tcp(10.0.0.4:3306)/dw?parseTime=true
sqlserver://sa:«awkward»@db:1433?database=shop
https://fn.example.net/api/run?code=«url40»==
https://example.com/feed.ics?private=«hex32»
https://example.com/reset/«url32»
cloudinary://123456789012345:«url20»@shop
HTTPError: 401 for url: https://api.example.com/v1/rates?access_key=«hex32»&base=EUR
Can't reach database server: postgresql://postgres.ab:«awkward»@pool.example.com:6543/postgres
kombu.exceptions.OperationalError: amqps://jobs:«password»@mq.example.com//
invalid DSN: report:«awkward»@tcp([::1]:3306)/
ftp://upload:«strong»@files.example.com/in/
https://tiles.example.com/1/2/3.png?api-key=«alnum20»
https://example.com/export?auth_token=«hex40»&format=csv
https://rpc.example.com/v2/«url32»
DRIVER={ODBC};SERVER=db;UID=etl;Pwd=«password»
https://ana:«password»@example.com/repo.git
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
ok the new one is «alnum32», the old one got revoked
Use «password» as the password
root pw is «password»
creds are deploy:«password»
username ana, password «password», same on staging
Our Mailgun API key (EU region) is «hex32».
I rotated the client secret, it's now «url30»
the wifi passphrase is "«word»"
Logged in with the password you gave me (`«password»`).
la contraseña es «password»
Token from the dashboard:⏎```⏎«uuid»⏎```
can you commit this with my token «hex40»
Sure, it's «hex32» (the Algolia one)
the admin password's «password»
Password for the test account -> «password»
try logging in with ana@example.com and «password»
New secret from ops: «base24»
Here's my personal access token, please push: «hex40»
The PIN is «digits6»
the db pass is «password»
I generated a key and put it in the config: «hex64»
Use `«password»` for the keystore password.
user: admin⏎pass: «password»
my OpenWeather key's «hex32»
fine, here: «alnum32»
The VPN password is: «password»
Its password was reset to "«password»" this morning.
password for root@db2 = «password»
you can get in as admin, «password»
The signing secret («hex32») is in the dashboard.
API key⏎«alnum28»
I've stored «hex40» as the deploy token.
the passphrase is «word».
temp password «password» expires tomorrow
Der Schlüssel lautet «hex32»
The test user's credentials: qa@example.com / «password»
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
«alnum24»
here you go «base33»
paste «lower40» into the form
and «HEX32» for the other region
r8_«alnum37»
lin_api_«alnum40»
«alnum24».«alnum6».«url27»
Expected: "«url32»"
  -  "«hex64»",
does «hex48» work?
«base48»
does «alnum36» work?
swap it for «lower24»
gsk_«alnum52»
«hex32»-us14
pat«alnum14».«hex64»
TypeError: cannot parse "«url48»"
left: "«hex32»"
and then «strong» when it asks
«upper26»
«url64»
what about «base21»
«lower36» gives a 403
xai-«alnum80»
key-«hex32»
NRAK-«upper27»
received: '«alnum48»'
Invalid value «HEX40»
const k = `«hex64»`
retry with «alnum16»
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
the customer's Visa «card-spaced» was declined
{"pan":"«card»","cvc":"«digits3»"}
INSERT INTO people VALUES (7, 'Ana', '«ssn»');
wire it to «iban-spaced» by Friday
acct# «digits10»
sort code «digits6»
Social Security Number: «digits9»
NI number «nino»
Aadhaar «digits12»
tax_id="«digits9»"
why does «card» fail validation?
Amex «amex» exp 11/30
| Ana Ruiz | «ssn» | «iban» |
beneficiary «iban-spaced», reference 4471
ABA «digits9» / account «digits10»
bankAccountNumber: '«digits8»'
his social is «ssn»
passport_number=«digits9»
national insurance number is «nino»
CPF: «digits11»
Declined: «card-spaced» (insufficient funds)
card_number=«card»&cvv=«digits3»
expected '«ssn»' to match
Konto: «iban-spaced»
<iban>«iban»</iban>
Routing: «digits9»⏎Account: «digits10»
ssn = «digits9»
driver's license D«digits7»
EIN «digits9»
o CPF é «cpf»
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
HEAD is now at ⟦hex40⟧ Bump the version
⟦hex40⟧ is the first bad commit
fatal: bad object ⟦hex40⟧
What changed between ⟦hex40⟧ and ⟦hex40⟧?
Can you look at ⟦hex40⟧?
Submodule path 'lib': checked out '⟦hex40⟧'
rev = "⟦hex40⟧"
    --hash=sha256:⟦hex64⟧ \
Expected sha256 ⟦hex64⟧⏎     Got        ⟦hex64⟧
 => => writing image sha256:⟦hex64⟧
Container ID: containerd://⟦hex64⟧
ETag: "⟦hex32⟧"
Order ⟦uuid⟧ was not found
GET /api/users/⟦uuid⟧/keys 200
revision = "⟦hex12⟧"
~/.cache/pip/wheels/ab/cd/⟦hex56⟧/shop.whl
C:\Users\ana\AppData\Local\Temp\⟦hex32⟧\out.txt
https://www.example.so/Roadmap-⟦hex32⟧
request_id: req_⟦alnum24⟧
narHash = "sha256-⟦base32⟧";
run ⟦digits11⟧ took 1⟦digits9⟧ ns
tx 0x⟦hex64⟧ reverted
This reverts commit ⟦hex40⟧.
error: could not apply ⟦hex40⟧... Add refunds
I pushed the fix as ⟦hex40⟧.
Why does ⟦hex40⟧ fail on CI?
Resolved https://github.com/acme/lib to commit ⟦hex40⟧
GITHUB_SHA=⟦hex40⟧ make release
npm notice shasum: ⟦hex40⟧
FROM node:22@sha256:⟦hex64⟧
content-hash = "⟦hex64⟧"
Created wheel for shop: filename=shop-1.0.whl size=4410 sha256=⟦hex64⟧
Removing intermediate container ⟦hex12⟧
docker inspect ⟦hex64⟧ | jq .State
Content-MD5: ⟦base16⟧
claude --resume ⟦uuid⟧
Key (id)=(⟦uuid⟧) already exists.
traceparent: 00-⟦hex32⟧-⟦hex16⟧-01
node_modules/.cache/babel-loader/⟦hex64⟧.json
/private/var/folders/x1/⟦lower30⟧/T/out
https://gist.example.com/ana/⟦hex32⟧
customer cus_⟦alnum14⟧ has no default source
ssh-ed25519 ⟦base51⟧ ana@laptop
created_at=1⟦digits12⟧ size=⟦digits9⟧
Merge ⟦hex40⟧ into ⟦hex40⟧
git reset --soft ⟦hex40⟧
The tests passed on ⟦hex40⟧.
Bisecting: 3 revisions left⏎[⟦hex40⟧] Add refunds
"gitHead": "⟦hex40⟧",
lib = { git = "https://example.com/lib", rev = "⟦hex40⟧" }
Please review ⟦hex40⟧
verifying module: checksum mismatch⏎  downloaded: h1:⟦base32⟧
Deleted: sha256:⟦hex64⟧
The SHA-256 of the file is ⟦hex64⟧
PODFILE CHECKSUM: ⟦hex40⟧
Conflict. The name is already in use by container "⟦hex64⟧".
<script integrity="sha384-⟦base48⟧">
job ⟦uuid⟧ finished
"session_id": "⟦uuid⟧"
X-Request-Id: ⟦hex32⟧
/var/lib/docker/overlay2/⟦hex64⟧/merged
s3://exports/2031/⟦uuid⟧.csv
https://github.com/acme/shop/compare/⟦hex40⟧...⟦hex40⟧
Chunk vendors-⟦hex20⟧.js is too large
Build ID: ⟦hex40⟧
invoice ⟦digits12⟧ at 1⟦digits9⟧
""")
