"""Model-written cases, made after the code, which is never tuned to them. `masking_cases` has the notation."""

from masking_cases import lines

SECRETS = {
    "named": lines(r"""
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
