"""Model-written cases, made after the code, which is never tuned to them. `masking_cases` has the notation."""

from masking_cases import lines

SECRETS = {
    "named": lines(r"""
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
"""),
    "command line": lines(r"""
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
"""),
    "address": lines(r"""
Error: connect ECONNREFUSED smtps://mailer:«awkward»@mail.example.com:465
fatal: unable to access 'https://oauth2:«url20»@git.example.com/a/b.git/'
failed to ping: etl:«strong»@tcp(10.0.0.4:3306)/dw?parseTime=true
sqlserver://sa:«awkward»@db:1433?database=shop
https://fn.example.net/api/run?code=«url40»==
https://example.com/feed.ics?private=«hex32»
https://example.com/reset/«url32»
cloudinary://123456789012345:«url20»@shop
HTTPError: 401 for url: https://api.example.com/v1/rates?access_key=«hex32»&base=EUR
"""),
    "prose": lines(r"""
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
"""),
    "unlabelled": lines(r"""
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
"""),
    "personal": lines(r"""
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
"""),
}

LOOK_ALIKES = lines(r"""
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
""")
