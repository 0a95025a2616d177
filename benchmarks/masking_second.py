"""Model-written cases that were once held out, and have since shaped the rules. `masking_cases` has the notation."""

from masking_cases import lines

SECRETS = {
    "named": lines(r"""
spring.datasource.password=«password»
$smtp->Password = '«password»';
conn.setPassword("«password»");
ldap.bind("cn=admin", "«password»")
requests.get(url, auth=HTTPBasicAuth('svc', '«password»'))
<add key="MailPassword" value="«password»" />
wpa_passphrase=«word»
ansible_become_pass: «password»
"clientSecret": "«url32»"
.setEnv("GRAFANA_TOKEN", "«alnum32»")
GRAFANA_ADMIN_PASS=«password» docker compose up -d
smtp_password: "«password»"
mailer.login(user, "«password»")
new Pool({ user: 'shop', password: '«password»' })
ENV SONAR_LOGIN=«hex40»
[registry]⏎token = «alnum36»
-Djavax.net.ssl.keyStorePassword=«password»
Server=db;User Id=shop;Pwd=«password»;
const licence = "«uuid»";
ROLLBAR_ACCESS=«hex32» ./notify
"clientSecret": "«url30»"
psk="«password»"
      POSTGRES_PASSWORD: «password»
STRIPE_SECRET_KEY=sk_live_«alnum48»
SECRET_KEY = "django-insecure-«url36»"
[staging]⏎region = eu-west-1⏎aws_secret_access_key = «base30»
const client = new OpenAI({ apiKey: "sk-proj-«url54»" });
{"clientId": "billing-portal", "clientSecret": "«uuid»", "publicClient": false}
conn = pymysql.connect(host="db.example.com", user="shop", passwd="«word»", db="orders")
//npm.example.com/:_authToken=npm_«alnum36»
kind: Secret⏎metadata:⏎  name: grafana-admin⏎data:⏎  admin-password: «base16»
define( 'DB_PASSWORD', '«strong»' );
<server>⏎  <id>releases</id>⏎  <username>deployer</username>⏎  <password>«password»</password>⏎</server>
+JWT_SECRET = os.environ.get("JWT_SECRET", "«hex64»")
req.Header.Set("Authorization", "Bearer «alnum40»")
  administrator_login_password = "«strong»"
-----BEGIN PRIVATE KEY-----⏎«base48»⏎«base48»⏎«base42»⏎-----END PRIVATE KEY-----
MAIL_USER=alerts@example.com⏎MAIL_PASS=«lower16»
smtp.starttls()⏎smtp.login("reports@example.com", "«password»")
        - name: DD_API_KEY⏎          value: "«hex32»"
APP_KEY=base64:«base32»
"""),
    "command line": lines(r"""
echo -n «password» | gcloud secrets versions add db --data-file=-
nmcli dev wifi connect office password «password»
influx setup --username ana --password «password» --force
mc alias set store https://s3.example.com admin «password»
wget --http-password=«password» https://example.com/a.zip
skopeo inspect --creds ana:«password» docker://example.com/app
fly secrets set SMTP_PASSWORD=«password»
gpg --batch --passphrase «password» -d backup.gpg
wp user update ana --user_pass=«password»
vault login «alnum24»
./bin/add-user marta «password»
python manage.py set_password marta «password»
rabbitmqctl change_password worker «password»
mosquitto_passwd -b /etc/mosquitto/passwd sensor «password»
npm run seed:admin -- marta@example.com «password»
grafana-cli admin reset-admin-password «password»
mc alias set local http://localhost:9000 minio «password»
net user deploy «password» /add
ipmitool -H 10.0.0.5 -U root -P «password» power status
nmcli device wifi connect Office password «password»
openssl pkcs12 -export -in site.crt -passout pass:«password»
7z a -p«password» backup.7z dumps/
smbclient //nas/share -U marta%«password»
./scripts/login.sh marta «password»
wp user create marta marta@example.com --user_pass=«password»
snyk auth «uuid»
ngrok config add-authtoken «alnum44»
./activate «uuid»
redis-cli AUTH «password»
sqlplus shop/«password»@orcl
export GITHUB_TOKEN=ghp_«alnum36» && gh pr list --state open
mysql -h db.example.com -u root -p'«password»' shop < backup.sql
PGPASSWORD=«password» pg_dump -h 10.0.3.12 -U analytics -Fc warehouse > warehouse.dump
curl -s https://api.example.com/v2/me -H "Authorization: Bearer eyJ«url24».eyJ«url24».«url18»"
curl -u elastic:«alnum20» -k "https://search.example.com:9200/_cat/indices?v"
docker run -d -p 1433:1433 -e ACCEPT_EULA=Y -e 'MSSQL_SA_PASSWORD=«strong»' mssql/server:2022-latest
redis-cli -h cache.example.com -a «word» --scan --pattern 'session:*'
sshpass -p '«password»' scp dist.tar.gz deploy@web2.example.com:/srv/app/
echo "«alnum32»" | docker login registry.example.com -u ci --password-stdin
kubectl -n payments create secret generic gateway --from-literal=api-key=«hex40»
psql -U postgres -c "ALTER ROLE app WITH LOGIN PASSWORD '«password»';"
curl -X POST localhost:8000/api/login -d '{"email":"admin@example.com","password":"«password»"}'
az login --service-principal -u "$APP_ID" -p «alnum3»8Q~«alnum34» --tenant example.com
gh secret set DEPLOY_TOKEN --body "«url32»" --repo acme/storefront
keytool -list -v -keystore android/app/upload.jks -alias upload -storepass «password»
helm upgrade --install queue charts/rabbitmq --set auth.username=worker,auth.password=«alnum16»
$env:ANTHROPIC_API_KEY = "sk-ant-api03-«url60»"
curl -H 'x-api-key: «uuid»' 'https://gateway.example.com/prod/shipments?limit=5'
npx vercel deploy --prod --yes --token «alnum24»
curl 'https://app.example.com/settings' -H 'Accept: text/html' -b 'theme=dark; sessionid=«lower32»'
"""),
    "address": lines(r"""
clickhouse://default:«password»@olap.example.com:9000/events
jdbc:sqlserver://db;user=etl;password=«password»;encrypt=true
rtsp://admin:«strong»@camera.example.com/stream1
https://example.com/feed.ics?private_token=«alnum20»
amqps://worker:«password»@mq.example.com:5671/jobs
https://hc-ping.com/«uuid»
https://api.example.com/v2/rates?app_id=«hex32»
jdbc:mysql://db/shop?user=shop&password=«password»
https://files.example.com/a.zip?sig=«url32»
git clone https://marta:«alnum20»@git.example.com/shop.git
DATABASE_URL=postgresql://app:«password»@db.example.com:5432/app?sslmode=require
mongoose.connect("mongodb+srv://shop:«alnum16»@cluster0.example.com/shop?retryWrites=true&w=majority")
CELERY_BROKER_URL = "redis://:«hex32»@cache.example.com:6379/1"
fatal: unable to access 'https://oauth2:glpat-«alnum20»@git.example.com/team/api.git/': error: 403
pika.URLParameters("amqps://worker:«word»@mq.example.com:5671/%2F")
jdbc:mysql://db.example.com:3306/crm?user=crm&password=«alnum14»&useSSL=true
"Default": "Server=tcp:sql.example.com,1433;Database=Erp;User Id=erp;Password=«strong»;Encrypt=True"
Sentry.init({ dsn: "https://«hex32»@errors.example.com/42" });
404 Client Error: Not Found for url: https://api.example.com/data/2.5/weather?q=Oslo&appid=«hex32»
post the alerts to https://hooks.example.com/services/T0«upper9»/B0«upper9»/«alnum24»
pip install --extra-index-url https://build:«alnum28»@packages.example.com/simple acme-core
https://files.example.com/exports/q3.csv?X-Amz-Expires=3600&X-Amz-Signature=«hex64»
DefaultEndpointsProtocol=https;AccountName=acmemedia;AccountKey=«base64»;EndpointSuffix=example.com
create_engine("mysql+pymysql://etl:«awkward»@10.0.4.7/reports")
db, err := sql.Open("mysql", "ledger:«password»@tcp(db.example.com:3306)/ledger?parseTime=true")
the link in the email is https://app.example.com/reset-password?token=«url32» and it gives a 500
HTTPS_PROXY=http://jmorales:«password»@proxy.example.com:8080
redirected to https://app.example.com/callback#access_token=«url36»&token_type=bearer&expires_in=3600
host=pg.example.com port=5432 dbname=metrics user=reader password=«password» sslmode=require
const provider = new JsonRpcProvider("https://mainnet.example.com/v3/«hex32»");
"""),
    "prose": lines(r"""
the router's admin password is «password», can you script the login?
La contraseña del servidor es «password»
Het wachtwoord is «password»
ops sent me the new password yesterday: «password»
try «password», that was the old root password
Username ana, password «password».
my passphrase is «word» «word» «word» «word»
the webhook signing key should be «hex48»
Sign in to staging as marta with «password» and check the cart.
The test account is marta@example.com / «password»
I reset it to «password», try again
creds for the VPN: marta, «password»
Use «uuid» for the Postmark API.
Our Heroku key, which you can use for now, is «uuid».
the wifi code is «password»
Das Passwort lautet «password»
root's password was changed to «word» last night
Try «alnum32» if the first one is refused.
the staging db password is «password», can you run the migration now
log in as admin@example.com / «password» and check why the dashboard is blank
here's my api key: «alnum32»
I created the superuser. You can sign in with:⏎- **Username:** `admin`⏎- **Password:** `«strong»`
ok that one expired, try this token instead «hex40»
use xoxb-«digits12»-«digits13»-«alnum24» for the slack bot
I reset the password for the `grafana` user to `«password»` and restarted the container.
sudo pw is «word»
server: vps.example.com⏎user: root⏎pass: «password»
still getting a 403 from the maps call with AIza«alnum35», is it restricted?
The webhook signing secret is `whsec_«alnum32»`. Add it to your `.env` and restart.
creds for the test tenant are qa_lead:«password»
my ssh key has a passphrase, it's "«word»"
can you change the default admin password to «password» in the seed script
I found a hard-coded client secret (`«url30»`) in `src/auth/config.ts`; you should rotate it.
| Role | Email | Password |⏎|---|---|---|⏎| Manager | manager@example.com | «password» |
Use «password» as the password when it prompts you.
telegram bot is set up, botfather gave me «digits10»:AA«alnum33»
das Passwort für die Datenbank ist «password», bitte nicht committen
AuthenticationError: 401 Invalid API key provided: «alnum40»
"""),
    "unlabelled": lines(r"""
does «alnum40» look right?
got 401 with «url32»
dop_v1_«hex64»
SIGN=«base32»
"""),
    "personal": lines(r"""
please refund «card» today
wire it to «iban-spaced» by Friday
applicant «ssn» was rejected twice
passport number X«digits7»
The customer's card is «card-spaced», expiring in May
refund to «iban-spaced» please
Her SSN is «ssn».
Call the customer back on +44 7«digits9»
her mobile is 0«digits10»
{"phone": "+1«digits10»"}
You can reach Marta at +49 «digits3» «digits7».
text the code to («digits3») «digits3»-«digits4»
Ship it to «digits3» Alder Creek Road, Leeds
She lives at «digits4» N Fulton Ave
Lieferadresse: Lindenstraße «digits3», Kassel
checkout declines my card «card-spaced» but it works on other sites
{"payment_method": {"type": "card", "number": "«card»", "exp_month": 8, "exp_year": 2028}}
the customer paid with amex «amex» and was charged twice
await page.getByLabel("Card number").fill("«card-spaced»");
ValueError: could not parse row 212: ['2025-02-11', '«card»', 'VISA', '84.20']
card on file ends in the right digits, the cvv is «digits3»
put our bank details in the invoice footer: IBAN «iban-spaced»
<CdtrAcct><Id><IBAN>«iban»</IBAN></Id></CdtrAcct>
The refund to «iban» bounced because the name on the account did not match.
ACH payout failed for routing number «digits9», account number «digits12»
UPDATE employees SET ssn = '«ssn»' WHERE id = 4417;
name,dob,tax_id,state⏎Dana Whitlock,1984-06-19,«ssn»,OH
her social security number is «digits9» and the form rejects it without dashes
payroll export is missing the starter with NI number «nino»
o cadastro falha para o CPF «cpf»
passport_number: "«digits9»"
send the test SMS to my phone, +1 415 «digits3» «digits4»
client.messages.create(to="+447«digits9»", from_=SENDER, body=text)
Thanks,⏎Priya⏎Mobile: (312) «digits3»-«digits4»
{"first_name": "Jonas", "phone": "0171 «digits7»", "city": "Bremen"}
"""),
}

LOOK_ALIKES = lines(r"""
git cherry-pick ⟦hex40⟧
HEAD is now at ⟦hex40⟧
What changed in ⟦hex40⟧?
Compare with ⟦hex40⟧
image digest: sha256:⟦hex64⟧
ETag: "⟦hex32⟧"
tenant ⟦uuid⟧ has no plan
the password reset mail for order ⟦digits12⟧ never came
the password form is slow in trace ⟦hex32⟧
~/.cache/bazel/⟦hex32⟧/execroot
assets/index-⟦hex20⟧.css
correlation id ⟦uuid⟧
git checkout ⟦hex40⟧
docker logs ⟦hex12⟧
kubectl delete pod api-⟦lower10⟧
./bin/add-user marta --team ops⟦digits2⟧
./scripts/create-tenant acme region⟦digits2⟧
python manage.py migrate shop ⟦digits4⟧
aws iam create-user --user-name deploy⟦digits2⟧
ssh admin@web⟦digits2⟧
docker login registry⟦digits2⟧.example.com
pytest tests/test_login.py -k case⟦digits2⟧
git switch -c login-fix⟦digits3⟧
Sign in with oauth⟦digits1⟧ and check the cart.
The login page broke in release⟦digits2⟧
order ⟦uuid⟧ is stuck in the queue
The primary key of that row is ⟦uuid⟧
az account set --subscription ⟦uuid⟧
./replay ⟦uuid⟧
@@ -⟦digits3⟧,7 +⟦digits3⟧,9 @@
The offset moved by +⟦digits9⟧ bytes
took ⟦digits3⟧ ms for ⟦digits4⟧ rows on ⟦digits3⟧ shards
The phone layout breaks at ⟦digits3⟧ px
Call the API with ⟦digits10⟧ as the cursor
We fixed ⟦digits3⟧ Google Drive imports
The address is 0x⟦hex12⟧
The login redirect broke in ⟦hex7⟧, so I reverted that commit.
git cherry-pick ⟦hex40⟧  # token refresh fix
FROM python:3.12-slim@sha256:⟦hex64⟧
"integrity": "sha512-⟦base64⟧",
401 Unauthorized: invalid token (request id: req_⟦alnum24⟧)
X-Correlation-Id: ⟦uuid⟧
{"level":"warn","msg":"password mismatch","trace_id":"⟦hex32⟧"}
{"token_type": "bearer", "expires_at": 17⟦digits8⟧}
last_login_ms=17⟦digits11⟧
order ⟦digits3⟧-⟦digits7⟧-⟦digits7⟧ was paid by card but still shows as pending
the password reset fix is on release⟦digits2⟧, can you backport it
git checkout -b feature/AUTH-⟦digits4⟧-password-strength-meter
git push -u origin login-fix⟦digits2⟧
I can't log in to staging⟦digits2⟧ since this morning
ssh -i ~/.ssh/id_ed25519 -p 2222 deploy@bastion⟦digits2⟧.example.com
FATAL: password authentication failed for user "reporting⟦digits2⟧"
log in as testuser⟦digits3⟧ and open the billing page
DB_USER=app_rw⟦digits2⟧
the service account is svc-backup⟦digits2⟧ and it only needs read access
I moved the account lookup into `Invoice⟦digits4⟧` and added a test.
class Pbkdf2Sha⟦digits3⟧PasswordHasher(BasePasswordHasher):
the ticket for the expired password banner is SEC-⟦digits4⟧
token counts look wrong with model Orion-⟦digits2⟧B-Instruct
tokenizer = AutoTokenizer.from_pretrained("acme/encoder-base-⟦digits3⟧")
MAX_OUTPUT_TOKENS=⟦digits5⟧
Bump jsonwebtoken from 8.5.1 to 9.0.⟦digits1⟧
PASSWORD_RESET_TIMEOUT = ⟦digits6⟧
POSTGRES_PASSWORD_FILE=/run/secrets/pg_main⟦digits2⟧
password: ${{ secrets.REGISTRY_PASSWORD_V⟦digits1⟧ }}
api_key = settings.partner⟦digits2⟧_api_key
      secretName: storefront-tls-⟦lower5⟧
aws secretsmanager get-secret-value --secret-id prod/orders/db-⟦alnum6⟧
kms_key_id = "⟦uuid⟧"
key: node-modules-linux-⟦hex40⟧
s3.get_object(Bucket="uploads", Key="avatars/⟦hex32⟧.png")
duplicate key value violates unique constraint "users_pkey"⏎DETAIL: Key (id)=(⟦digits6⟧) already exists.
<UserRow key="row-⟦lower8⟧" user={user} />
gpg --keyserver keys.example.com --recv-keys ⟦HEX16⟧
ED25519 key fingerprint is SHA256:⟦alnum43⟧.
kubectl logs -n auth token-service-⟦hex10⟧-⟦lower5⟧ --previous
docker exec -it -u postgres ⟦hex12⟧ psql
docker compose -p review⟦digits4⟧ up -d auth
mysql -u root -p shop⟦digits4⟧ < schema.sql
mkdir -p backups/Accounts⟦digits4⟧ && cp users.db backups/
docker login -u builder⟦digits2⟧ --password-stdin registry.example.com < token.txt
Running upgrade ⟦hex12⟧ -> ⟦hex12⟧, add password_changed_at to users
create db/migrate/202503⟦digits8⟧_add_api_token_to_accounts.rb
TypeError: user is undefined at https://app.example.com/assets/Login-⟦alnum8⟧.js:14:2087
CI fails on the login test: https://git.example.com/acme/web/actions/runs/⟦digits11⟧
the spec is at https://docs.example.com/document/d/⟦url33⟧/edit
GET https://api.example.com/v1/accounts/⟦uuid⟧/keys?page=2
postgresql://readonly@db.example.com:5432/tenant⟦digits4⟧
Stripe customer cus_⟦alnum14⟧ has no default card, so pi_⟦alnum24⟧ failed.
user = await User.findById("⟦hex24⟧").select("-password");
the parcel's tracking number is ⟦digits12⟧, the user says it never arrived
Copied ⟦digits10⟧ bytes from accounts.parquet in 41.3s
The password is stored in Vault⟦digits2⟧, ask the platform team for access.
The first pass over Batch⟦digits4⟧ found no duplicate accounts.
Login works on Chrome⟦digits3⟧ but the password field is cleared in Safari.
Switched to account Sandbox⟦digits4⟧ / region eu-west-1
author: mkowalski⟦digits2⟧
FAILED tests/test_auth.py::test_wrong_password_issue⟦digits4⟧ - assert 200 == 401
pwd⏎/home/dev/work/Portal⟦digits4⟧
The key change is in Sprint⟦digits2⟧: tokens now expire after an hour.
aws ec2 run-instances --image-id ami-0⟦hex16⟧ --key-name deploy⟦digits4⟧
The token leak is CVE-2024-⟦digits5⟧, fixed in the next patch release.
the phone layout breaks on build ⟦digits8⟧, only on the login screen
"username": "Nightowl⟦digits4⟧", "role": "viewer", "has_password": true
You can pick this up again with `claude --resume ⟦uuid⟧`.
""")
