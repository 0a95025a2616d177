"""Model-written cases that were set down before the rules were last changed. The code is never tuned to them.

`masking_cases` has the notation.
"""

from masking_cases import lines

SECRETS = {
    "named": lines(r"""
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
    "commands": lines(r"""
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
    "prose": lines(r"""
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
    "addresses": lines(r"""
amqps://worker:«password»@mq.example.com:5671/jobs
https://hc-ping.com/«uuid»
https://api.example.com/v2/rates?app_id=«hex32»
jdbc:mysql://db/shop?user=shop&password=«password»
https://files.example.com/a.zip?sig=«url32»
git clone https://marta:«alnum20»@git.example.com/shop.git
"""),
    "personal": lines(r"""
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
