"""Model-written cases, made after the code, which is never tuned to them. `masking_cases` has the notation."""

from masking_cases import lines

SECRETS = {
    "named": lines(r"""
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
"""),
    "command line": lines(r"""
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
"""),
    "address": lines(r"""
OperationalError: mysql+pymysql://etl:«awkward»@10.0.0.7/warehouse
MongoServerError: bad auth mongodb+srv://app:«strong»@cluster0.example.net/?retryWrites=true
export HTTPS_PROXY=http://ana:«awkward»@proxy:3128
pip install --index-url https://ci:«alnum32»@pkgs.example.com/simple shop
GET https://api.example.com/v2/quotes?symbol=ABC&apikey=«upper16» 403
wss://stream.example.com/socket?auth=«url24»
https://ping.example.com/«uuid»
Data Source=db;Initial Catalog=shop;UID=sa;PWD=«password»;
rtsp://admin:«password»@192.168.1.9:554/live
"""),
    "prose": lines(r"""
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
"""),
    "unlabelled": lines(r"""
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
"""),
    "personal": lines(r"""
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
"""),
}

LOOK_ALIKES = lines(r"""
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
""")
