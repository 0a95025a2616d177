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
"""),
    "address": lines(r"""
clickhouse://default:«password»@olap.example.com:9000/events
jdbc:sqlserver://db;user=etl;password=«password»;encrypt=true
rtsp://admin:«strong»@camera.example.com/stream1
https://example.com/feed.ics?private_token=«alnum20»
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
""")
