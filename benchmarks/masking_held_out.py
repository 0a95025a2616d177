"""Model-written cases, by a model that had not seen the rules. The code is never tuned to them.

`masking_cases` has the notation.
"""

from masking_cases import lines

SECRETS = {
    "named": lines(r"""
MYAPP_UPLOAD_STORE_PASSWORD=«password»⏎MYAPP_UPLOAD_KEY_ALIAS=upload
signingConfigs {⏎    release {⏎        keyAlias 'courier'⏎        keyPassword '«password»'
spring.datasource.hikari.password=«strong»
<server>⏎  <id>nexus-releases</id>⏎  <username>deployer</username>⏎  <password>«password»</password>⏎</server>
define( 'DB_PASSWORD', '«strong»' );
APP_ENV=production⏎APP_KEY=base64:«base32»⏎APP_DEBUG=false
$conn = new mysqli("localhost", "shop_rw", "«password»", "shop");
#define WIFI_SSID "workshop"⏎#define WIFI_PASS "«word»"
network={⏎    ssid="greenhouse"⏎    psk="«password»"⏎}
<add key="SmtpPassword" value="«password»" />
"Default": "Server=sql.example.com,1433;Database=Payroll;User Id=app;Password=«strong»;Encrypt=True"
  prod:⏎    type: snowflake⏎    user: DBT_RUNNER⏎    password: «password»⏎    warehouse: TRANSFORMING
spark.conf.set("fs.s3a.secret.key", "«base30»")
AIRFLOW__CORE__FERNET_KEY: '«url32»='
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="etl" password="«alnum16»";
rcon.port=25575⏎rcon.password=«word»⏎max-players=20
private const string PlayFabSecretKey = "«upper50»";
kind: Secret⏎type: Opaque⏎data:⏎  db-password: «base14»
        - name: RABBITMQ_DEFAULT_PASS⏎          value: "«password»"
  administrator_login          = "pgadmin"⏎  administrator_login_password = "«strong»"
//npm.example.com/:_authToken=«uuid»
config :ledger, LedgerWeb.Endpoint, secret_key_base: "«base48»"
+    static let weatherAPIKey = "«hex32»"
resp = requests.get(url, auth=("reporting", "«password»"), timeout=30)
{"access_token":"«url36»","token_type":"Bearer","expires_in":3599}
[Interface]⏎Address = 10.8.0.2/32⏎PrivateKey = «base32»
web01 ansible_host=web01.example.com ansible_user=deploy ansible_become_pass=«password»
-export STRIPE_WEBHOOK_SECRET=whsec_«alnum32»
await page.getByLabel('Password').fill('«password»');
CREATE ROLE metabase WITH LOGIN ENCRYPTED PASSWORD '«password»';
"""),
    "commands": lines(r"""
mysqldump -h db.example.com -u backup -p«password» --single-transaction storefront > storefront.sql
PGPASSWORD='«strong»' psql -h warehouse.example.com -U loader -d events -c '\dt'
curl -s -u jenkins:«hex34» -X POST https://ci.example.com/job/nightly/build
curl -H "Authorization: Bearer «alnum40»" https://api.example.com/v2/shipments | jq '.items[0]'
curl https://gitlab.example.com/api/v4/projects --header 'PRIVATE-TOKEN: glpat-«alnum20»'
echo '«password»' | docker login registry.example.com -u builder --password-stdin
docker run -d -e ACCEPT_EULA=Y -e "MSSQL_SA_PASSWORD=«strong»" -p 1433:1433 mssql/server:2022-latest
keytool -list -v -keystore upload.jks -alias upload -storepass «password»
apksigner sign --ks release.jks --ks-pass pass:«password» app-release.apk
security unlock-keychain -p «password» ~/Library/Keychains/build.keychain-db
xcrun notarytool submit Notes.zip --apple-id dev@example.com --password «lower4»-«lower4»-«lower4»-«lower4» --wait
$secure = ConvertTo-SecureString '«strong»' -AsPlainText -Force
net use Z: \\files.example.com\builds /user:CORP\svc_build «password»
sqlcmd -S sql.example.com -U sa -P "«strong»" -Q "SELECT name FROM sys.databases"
dotnet nuget push bin/Release/Geo.Tiles.2.1.0.nupkg --api-key «lower46» --source internal
az login --service-principal -u "$APP_ID" -p '«alnum3»8Q~«alnum34»' --tenant example.com
aws configure set aws_secret_access_key «base30» --profile staging
kubectl -n billing create secret generic smtp --from-literal=username=mailer --from-literal=password=«password»
helm upgrade --install grafana grafana/grafana --set adminPassword=«password» -n monitoring
redis-cli -h cache.example.com -p 6380 --tls -a «alnum24» INFO memory
sshpass -p '«word»' scp firmware.bin pi@gateway.example.com:/tmp/
mosquitto_sub -h mqtt.example.com -t 'sensors/#' -u meter -P «password» -v
nmcli dev wifi connect Lab-5G password «word»
steamcmd +login studio_builder «password» +run_app_build ../scripts/app_build.vdf +quit
mvn -B verify sonar:sonar -Dsonar.host.url=https://sonar.example.com -Dsonar.login=«hex40»
wp user update editor --user_pass='«strong»' --path=/var/www/blog
sqlplus hr_app/«alnum12»@ora.example.com:1521/HRPDB @migrate.sql
gh secret set DEPLOY_TOKEN --body "«alnum36»" --repo example/storefront
echo "«password»" | sudo -S systemctl restart nginx
curl -X POST https://app.example.com/api/session -d '{"email":"qa@example.com","password":"«password»"}'
"""),
    "prose": lines(r"""
the staging db password is «password», can you run the migration now
Log in as qa@example.com / «password» and check that the invoices page loads.
here's my api key: «alnum32» put it in the env file for me
I created the admin account with the password `«strong»`. Change it after the first sign-in.
ok rotated it, new token is «hex40»
ssh to the pi, user pi pw «word»
Use «password» as the keystore password, the alias is upload.
**Username:** grafana-admin⏎**Password:** «strong»
still getting 401 with sk-proj-«url48» even though billing is on
wifi is Workshop-Guest and the passphrase is «word», flash that onto the esp32
I tried «password» but it says the password is wrong
The client secret from the portal is «alnum40», the redirect is still localhost:3000.
sudo password: «password»
creds for the sftp drop are acme_feed:«password»
Done. I reset the root password to «strong» and restarted MariaDB.
| Role | Email | Password |⏎|---|---|---|⏎| Admin | admin@example.com | «password» |
the zip from finance is encrypted, pass is «password»
Your `.env` still holds the old signing secret (`«hex64»`), so the webhook check fails.
can you push with this ghp_«alnum36»
BotFather gave me «digits10»:AA«alnum33», wire it into the notifier
my 2fa setup key is «upper32», write a script that prints the current code
Das Passwort für den Testserver ist «password», bitte nicht einchecken.
la contraseña de la base de datos es «password»
The PIN for the signing dongle is «digits6» if signtool asks.
Ops sent this over:⏎host: rdp.example.com⏎login: Administrator⏎pwd: «strong»
change the password from «password» to «strong» in all three compose files
The maps key AIza«alnum35» works on Android but not on iOS, why?
Password for the App Store review account (review@example.com) is «password».
Vault is sealed again. Unseal key 1 is «base33»
The seed script made a user `demo` whose password is "«word»", so you can sign in straight away.
"""),
    "addresses": lines(r"""
DATABASE_URL=postgres://orders:«password»@pg.example.com:5432/orders?sslmode=require
mongoose.connect("mongodb+srv://app:«alnum16»@cluster0.example.com/catalog?retryWrites=true&w=majority")
Error 111 connecting to rediss://:«alnum32»@cache.example.com:6380/0
broker_url = "amqp://celery:«word»@mq.example.com:5672//"
jdbc:sqlserver://sql.example.com:1433;databaseName=crm;user=crm_app;password=«password»;encrypt=true
jdbc:mysql://db.example.com:3306/stock?user=stock&password=«password»&useSSL=false
jdbc:oracle:thin:billing/«alnum12»@//ora.example.com:1521/BILLPDB
db, err := sql.Open("mysql", "gameapi:«password»@tcp(db.example.com:3306)/scores?parseTime=true")
fatal: unable to access 'https://oauth2:«alnum26»@git.example.com/mobile/wallet.git/': error 403
origin  https://«hex40»@git.example.com/firmware/bootloader.git (fetch)
pip install --extra-index-url https://ci:«alnum24»@pypi.example.com/simple pricing-core
MAILER_DSN=smtp://noreply%40example.com:«password»@smtp.example.com:587
set HTTPS_PROXY=http://CORP%5Cmlopez:«password»@proxy.example.com:8080
ffplay rtsp://admin:«password»@cam3.example.com:554/Streaming/Channels/101
engine = create_engine("mysql+pymysql://analyst:«awkward»@mart.example.com/sales")
snowflake://LOADER:«strong»@acme.example.com/RAW/PUBLIC?warehouse=LOAD_WH
GET https://api.example.com/data/2.5/weather?q=Porto&units=metric&appid=«hex32» 401 (Unauthorized)
https://maps.example.com/geocode/json?address=Main+St&key=«alnum39»
https://blob.example.com/exports/q3.parquet?sv=2022-11-02&sp=r&se=2025-07-01&sig=«alnum43»%3D
https://s3.example.com/builds/app.ipa?X-Amz-Expires=900&X-Amz-Signature=«hex64»
post the alerts to https://hooks.example.com/services/T04KQ7ZLM/B06RN2WXA/«alnum24»
https://chat.example.com/api/webhooks/1187340912837465012/«url51»
the reset link https://app.example.com/reset-password?token=«url32» gives a 404
myapp://auth/callback#access_token=«url40»&token_type=bearer&expires_in=3600
WebSocket connection to 'wss://realtime.example.com/socket?apikey=«alnum32»&vsn=1.0.0' failed
Endpoint=sb://bus.example.com/;SharedAccessKeyName=send;SharedAccessKey=«base32»
HostName=hub.example.com;DeviceId=boiler-07;SharedAccessKey=«base32»
Driver={ODBC Driver 18 for SQL Server};Server=dw.example.com;Uid=powerbi;Pwd=«password»;
lftp ftp://webmaster:«password»@ftp.example.com/public_html
ETH_RPC_URL=https://mainnet.example.com/v3/«hex32»
"""),
    "personal": lines(r"""
the customer's card «card-spaced» keeps getting declined, can you see why
{"number": "«card»", "exp_month": 8, "exp_year": 2028}
Amex «amex» fails our length check at checkout
ERROR PaymentGateway - authorisation refused pan=«card» amount=49.90 EUR
1042,Marta,Lindqvist,«card»,11/27,active
it's the company visa, «card-spaced» exp 04/29 cvv «digits3»
<CardNumber>«card»</CardNumber>
Please send the refund to «iban-spaced», the holder is J. Okafor.
<CdtrAcct><Id><IBAN>«iban»</IBAN></Id></CdtrAcct>
UPDATE suppliers SET iban = '«iban»' WHERE id = 318;
ValueError: no BIC found for «iban»
ACH details: routing «digits9», account number «digits10»
sort code «digits2»-«digits2»-«digits2», acct no «digits8», put those in the invoice footer
bank_account_number: "«digits12»"
The import fails on the employee with SSN «ssn».
Key (tax_id)=(«ssn») already exists.
applicant = Applicant(name="Dana Reyes", ssn="«digits9»")
her National Insurance number is «nino» and payroll rejects it
O CPF do cliente é «cpf», mas a validação falha.
Aadhaar no. «digits4» «digits4» «digits4» is not passing KYC
"passportNumber": "«digits9»", "nationality": "GBR"
el DNI del titular es «digits8»Z
NHS number: «digits3» «digits3» «digits4»
driver's license D«digits7» was read wrongly by the scanner
send the test SMS to my phone, +1 415 «digits3» «digits4»
client.messages.create(to="+4479«digits8»", body="Your parcel is on its way")
Call the site manager on (312) «digits3»-«digits4» if the gateway is offline.
{"name": "Priya Nair", "mobile": "98«digits8»", "city": "Kochi"}
Tel.: 0171 «digits7»
my whatsapp is +55 11 9«digits4»-«digits4», use it for the sandbox
"""),
}

LOOK_ALIKES = lines(r"""
git checkout -b fix/login-redirect-⟦digits4⟧
The password reset fix is on release⟦digits2⟧, not on main yet.
Reverted ⟦hex7⟧, which broke the token refresh.
commit ⟦hex40⟧⏎    Hash passwords with argon2id
image: registry.example.com/auth-service@sha256:⟦hex64⟧
401 Unauthorized: invalid token (request id ⟦uuid⟧)
Login failed for user 'etl_reader⟦digits2⟧'.
FATAL: password authentication failed for user "report⟦digits3⟧"
log in as tester⟦digits2⟧ and open the settings page
The password rules are tracked in AUTH-⟦digits4⟧.
class Invoice⟦digits4⟧(BaseModel):
ssh -i ~/.ssh/id_ed25519 deploy@bastion⟦digits2⟧.example.com
the login server is Hermes⟦digits2⟧, the old one was shut down
Order ⟦digits3⟧-⟦digits7⟧-⟦digits7⟧ was paid by card but never shipped.
{"token_type": "Bearer", "expires_at": 17⟦digits8⟧}
password_changed_at: 17⟦digits11⟧
max_tokens=⟦digits4⟧, temperature=0.2
tokenizer = AutoTokenizer.from_pretrained("example/Sparrow⟦digits2⟧B-Instruct")
cache key: gradle-linux-⟦hex32⟧
Idempotency-Key: ⟦uuid⟧
s3.get_object(Bucket="raw-events", Key="2025/03/part-⟦digits5⟧.parquet")
secretName: ingress-tls-⟦lower5⟧
kubectl logs token-service-⟦hex9⟧-⟦lower5⟧ -n identity
POSTGRES_PASSWORD_FILE=/run/secrets/pg_password_v⟦digits1⟧
password: ${{ secrets.REGISTRY_PASSWORD_⟦digits4⟧ }}
password = os.environ["WAREHOUSE⟦digits2⟧_PASSWORD"]
keyAlias 'upload⟦digits4⟧'
DEVELOPMENT_TEAM = ⟦upper10⟧;
adb -s ⟦HEX12⟧ install -r app-debug.apk
xcrun simctl boot ⟦HEX8⟧-⟦HEX4⟧-⟦HEX4⟧-⟦HEX4⟧-⟦HEX12⟧
versionCode ⟦digits9⟧
<assemblyIdentity name="Geo.Tiles" publicKeyToken="⟦hex16⟧" culture="neutral" />
signtool sign /sha1 ⟦HEX40⟧ /fd SHA256 setup.exe
Sign-in broke on the build agents after KB⟦digits7⟧ was installed.
Get-ADUser -Identity jmoreno⟦digits2⟧ -Properties PasswordLastSet
reg query HKEY_LOCAL_MACHINE\SOFTWARE\Classes\CLSID\{⟦uuid⟧}
az account set --subscription ⟦uuid⟧
az storage account keys list --account-name stlogs⟦digits4⟧ -g rg-data
aws kms describe-key --key-id ⟦uuid⟧
aws secretsmanager get-secret-value --secret-id prod/orders/db-⟦alnum6⟧
The service account is runner@analytics-⟦digits6⟧.example.com.
aws ec2 run-instances --image-id ami-0⟦hex16⟧ --key-name Deploy⟦digits4⟧
Server host key: ssh-ed25519 SHA256:⟦alnum43⟧
gpg --keyserver keys.example.com --recv-keys ⟦HEX16⟧
"integrity": "sha512-⟦base64⟧"
"content-hash": "⟦hex32⟧",
Migrating: 2025_02_11_⟦digits6⟧_create_password_reset_tokens_table
Duplicate entry '⟦digits6⟧' for key 'users.PRIMARY'
private static final long serialVersionUID = ⟦digits18⟧L;
No provider found for UsernamePasswordAuthenticationToken@⟦hex8⟧
implementation 'com.example.auth:token-client:4.⟦digits2⟧.1'
Application application_17⟦digits11⟧_⟦digits4⟧ failed: delegation token expired
the partition key is Region⟦digits2⟧ for every row, which explains the skew
kafka-consumer-groups --describe --group account-sync⟦digits2⟧ --bootstrap-server kafka.example.com:9092
Query ⟦uuid⟧ scanned ⟦digits12⟧ bytes.
down_revision = "⟦hex12⟧"
Guru Meditation Error: Core 1 panic'ed (LoadProhibited). PC: 0x400d⟦hex4⟧
#define KEY_DEBOUNCE_MS ⟦digits2⟧
The secure boot key goes in OTP on the STM32H⟦digits3⟧ board.
WIFI_SSID="Workshop⟦digits4⟧"
m_Script: {fileID: 11500000, guid: ⟦hex32⟧, type: 3}
Player DarkOtter⟦digits3⟧ logged in with entity id ⟦digits5⟧
The secret level is in Scenes/Dungeon⟦digits2⟧.unity.
steamcmd +login anonymous +app_update ⟦digits6⟧ validate +quit
mkdir -p build⟦digits4⟧ && cd "$_"
docker compose -p Staging⟦digits2⟧ up -d
mysql -u root -p shop⟦digits4⟧
psql postgresql://analyst⟦digits2⟧@pg.example.com:5432/reports
https://app.example.com/login?next=/orders/⟦digits8⟧&utm_campaign=Spring⟦digits4⟧
https://git.example.com/identity/sso/-/commit/⟦hex40⟧
The key rotation plan is at https://docs.example.com/document/d/⟦alnum44⟧/edit
https://login.example.com/authorize?client_id=⟦uuid⟧&response_type=code
The card on customer cus_⟦alnum14⟧ was declined for pi_⟦alnum24⟧.
The parcel's tracking number is ⟦digits12⟧.
Phone verification failed in CI run ⟦digits11⟧.
{"_id": "⟦hex24⟧", "role": "account_admin"}
user_id=⟦digits9⟧ event=password_reset trace_id=⟦hex32⟧
<input type="password" className="Login_field__⟦alnum5⟧" />
Failed to load /assets/ForgotPassword-⟦alnum8⟧.js
The password is hashed in CredentialStoreV⟦digits1⟧ before it is saved.
All the tests pass on Build⟦digits4⟧ now.
The token leak is CVE-2024-⟦digits5⟧, fixed upstream.
username: Marek⟦digits4⟧
I switched the account to the Team⟦digits4⟧ plan, so the key limit is higher.
sonar.projectKey=payments_⟦alnum20⟧
PASSWORD_HASH_ITERATIONS = ⟦digits6⟧
{"kty": "RSA", "use": "sig", "kid": "⟦hex16⟧"}
The password is in the vault under Infra⟦digits4⟧, ask Noor for access.
barcode ⟦digits13⟧ is missing from the stock feed
Wrote /var/backups/accounts-202503⟦digits8⟧.sql.gz
""")
