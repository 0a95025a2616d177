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
""")
