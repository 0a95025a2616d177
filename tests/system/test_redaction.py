import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.system.redaction import Masked, mask


def filler(length, alphabet="q7Zr2Kd9Wm4Tb"):
    """Dummy secrets are put together here so that no scanner finds one in the repository."""
    return (alphabet * length)[:length]


def pem_edge(edge, label="RSA PRIVATE KEY"):
    return f"-----{edge} {label}-----"


WORD = "hunter" + "2"
PHRASE = "example-not-real"
RANDOM = filler(32)
UUID = "3f2b8c1e-9a4d-4e7f-b6c5-0d1e2f3a4b5c"
COMMIT = filler(40, "9fceb02d0ae5")
KEY_LINES = f"{filler(64)}\n{filler(64)}"

VENDOR_TOKENS = [
    ("AWS access key", "AKIA" + filler(16).upper()),
    ("GitHub token", "ghp_" + filler(36)),
    ("GitHub token", "github_pat_" + filler(22) + "_" + filler(59)),
    ("GitLab token", "glpat-" + filler(20)),
    ("Slack token", "xoxb-" + filler(12, "135") + "-" + filler(24)),
    ("Stripe key", "sk_live_" + filler(24)),
    ("Stripe key", "whsec_" + filler(32)),
    ("Anthropic key", "sk-ant-" + "api03-" + filler(95)),
    ("OpenAI key", "sk-proj-" + filler(120)),
    ("OpenAI key", "sk-" + filler(48)),
    ("Google key", "AIza" + filler(35)),
    ("npm token", "npm_" + filler(36)),
    ("PyPI token", "pypi-" + "AgE" + filler(90)),
    ("Hugging Face token", "hf_" + filler(34)),
    ("SendGrid key", "SG." + filler(22) + "." + filler(43)),
    ("Twilio key", "SK" + COMMIT[:32]),
    ("JWT", ".".join(["eyJ" + filler(17), "eyJ" + filler(30), filler(43)])),
]

# Each secret stands at the § of its template.
IN_CONTEXT = [
    ("password", "DB_PASSWORD=§", PHRASE),
    ("password", "DB_PASSWORD=§", "pässwört9"),
    ("password", "[client]\npassword=§\n", "swordfish"),
    ("password", "export PGPASSWORD=§ && psql", "swordfish"),
    ("password", "DB_PASS=§\r\nDB_HOST=db", "a&b;c,d#9"),
    ("password", "db:\n  password: §\n  port: 5432", "swordfish"),
    ("password", "password = '§'", "correct horse battery staple"),
    ("password", 'password: str = "§"', WORD),
    ("password", '{"password":"§","user":"ana"}', 'a\\"b7c'),
    ("password", '"{\\"password\\": \\"§\\"}"', WORD),
    ("password", 'config["password"] = "§"', "pässwörd"),
    ("password", "Server=db;Password=§;User Id=sa", WORD),
    ("password", "**Password:** §", WORD),
    ("password", "<password>§</password>", WORD),
    ("password", "the password is §.", WORD),
    ("password", 'The password for the staging db is "§", I think', "swordfish"),
    ("password", "the password is §。谢谢", WORD),
    ("password", "curl -s \\\n  -u ana:§ https://example.com", "swordfish"),
    ("password", "curl --user 'ana:§' https://example.com", "two words"),
    ("password", "login --password §", WORD),
    ("password", "login --password §", PHRASE),
    ("password", "login --password § --host db", "swordfish"),
    ("password", "login --password=§ now", "swordfish"),
    ("password", "mysql -u root -p§ shop", WORD),
    ("password", "sshpass -p § ssh box", "swordfish"),
    ("password", "docker login -u ana -p § registry", WORD),
    ("password", "redis-cli -h cache -a § ping", WORD),
    ("password", """psql -c "ALTER USER a WITH PASSWORD '§'\"""", "swordfish"),
    ("password", "sqlcmd -S db -U sa -P § -Q 'select 1'", "swordfish"),
    ("password", "mariadb-dump -u root -p§ shop", "swordfish"),
    ("password", "ldapsearch -x \\\n  -w § -b dc=example", WORD),
    ("password", "htpasswd -b users ana §", "swordfish"),
    ("password", "curl -su ana:§ https://example.com", WORD),
    ("password", "https://example.com/login?user=ana&pwd=§", WORD),
    ("secret", "curl -u §: https://example.com", RANDOM),
    ("secret", "export AZURE_OPENAI_KEY=§", COMMIT[:32]),
    ("secret", "https://example.com/geo?q=Oslo&key=§&page=2", COMMIT[:32]),
    ("URL password", "app:§@tcp(db:3306)/app", "sword/fish"),
    ("URL password", "postgres://app:§@db/shop", "7/a?b#c@d"),
    ("URL password", "https://§@example.com/a.git", COMMIT),
    ("secret", "echo § | docker login --password-stdin", WORD),
    ("secret", 'echo "§" | gh auth login --with-token', WORD),
    ("secret", "gh secret set DEPLOY --body §", WORD),
    ("secret", "aws configure set aws_secret_access_key §", RANDOM),
    ("secret", 'os.getenv("SECRET_KEY", "§")', WORD),
    ("cookie", 'curl -b "§" localhost', f"session={RANDOM}"),
    ("secret", '{"apiKey": "§"}', PHRASE),
    ("secret", "HEROKU_API_KEY=§", UUID),
    ("secret", "aws_secret_access_key = §", "/" + filler(19) + "+" + filler(19)),
    ("secret", "SECRET_KEY_BASE=§", COMMIT),
    ("secret", "DEPLOY_TOKEN=§", PHRASE),
    ("secret", "https://example.com/a?token=§&page=2", RANDOM),
    ("secret", "X-Api-Key: §", RANDOM),
    ("secret", "my API key is §, can you check?", RANDOM),
    ("secret", "deploy --token §", RANDOM),
    ("URL password", "postgres://app:§@db.example.com:5432/shop", "swordfish"),
    ("URL password", "redis://:§@cache", "p@" + WORD),
    ("URL signature", "https://example.com/blob?sv=2024&sig=§&sp=r", RANDOM + "%3D"),
    ("Azure key", "AccountName=shop;AccountKey=§;EndpointSuffix=core.windows.net", filler(86) + "=="),
    ("webhook URL", "https://hooks.slack.com/services/§", "T01/B02/" + filler(24)),
    ("webhook URL", "https://discord.com/api/webhooks/§", "1234/" + filler(68)),
    ("authorization header", "-H 'Authorization: Bearer §'", WORD),
    ("authorization header", '{"Authorization": "Basic §"}', "YWJjOmRl" + "Zg=="),
    ("authorization header", "send Bearer § with it", RANDOM),
    ("cookie", "Cookie: §\nHost: example.com", f"theme=dark; sid={RANDOM}"),
    ("cookie", "Set-Cookie: sid=§; Path=/; HttpOnly", RANDOM),
    ("private key", f"{pem_edge('BEGIN')}\n§\n{pem_edge('END')}\nafter", KEY_LINES + "\nAb=="),
    ("private key", f'"{pem_edge("BEGIN")}\\n§\\n{pem_edge("END")}"', KEY_LINES.replace("\n", "\\n")),
    ("private key", f"{pem_edge('BEGIN')}\nProc-Type: 4,ENCRYPTED\n\n§\n{pem_edge('END')}", KEY_LINES),
    ("private key", f"{pem_edge('BEGIN', 'OPENSSH PRIVATE KEY')}\n§\nWhy does this fail?", KEY_LINES),
    ("private key", f"{pem_edge('BEGIN')}\n§", KEY_LINES + "\nAb"),
    ("private text", "a <private>§</private> b", "my salary\nand address"),
    ("private text", "<PRIVATE>§</PRIVATE>", "a <private>b</private> c"),
    ("private text", "<private>§</private>", "[masked] and more"),
]

HARMLESS = [
    "",
    "TOKEN=$TOKEN",
    'PASSWORD="${DB_PASSWORD:-}"',
    "PASSWORD=$(pass show db)",
    "token: ${{ secrets.X }}",
    "password: '{{ vault_password }}'",
    "API_KEY=<your-key>",
    "API_KEY=your_api_key_here",
    "API_KEY=op://team/shop/key",
    "DB_PASSWORD=\nDB_HOST=db",
    "PASSWORD_FILE=/run/secrets/db",
    "PWD=/home/ana",
    'api_key = os.environ["X"]',
    'PASSWORD=os.environ["X"]',
    "apiKey: process.env.S3_KEY,",
    '"apiKey": "..."',
    '"password": "Enter a password"',
    '"password": "密码"',
    "password: str",
    "password: SecretStr",
    "password: Option<Vec<u8>>,",
    "password: hashed",
    "password = password2",
    "connect(password=db_password, user=user)",
    'if password == "": fail()',
    'input("Password: ") + input("Name: ")',
    "max_tokens=1200",
    "MAX_TOKEN=100000000",
    "Пароль, password: обязателен",
    "login(password=auth[1])",
    "client_secret = secrets.token_hex(32)",
    "private_key: Ed25519PrivateKey",
    'client_secret="my-client-secret"',
    "API_KEY=sk-... or API_KEY=sk-xxx",
    "--password requires --user",
    "token = get_token()",
    "token = base64.b64encode(data)",
    'token: "color-blue-500"',
    "id-token: write",
    "existingSecret: postgres-credentials",
    "the password is stored in the vault",
    "the password is base64-encoded",
    "the password is 12 characters or more",
    "the password is `DB_PASSWORD`",
    "the token is valid for 15 minutes",
    "use the --password flag, or --password-stdin",
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer YOUR_TOKEN",
    "Authorization: Bearer tokens expire; use Basic authentication",
    "Cookie: theme=dark",
    "curl -u $USER:$PASSWORD https://example.com",
    "curl https://example.com && docker run -u 1000:1000 app",
    "postgres://user:password@localhost/db",
    "https://example.com:8080/@ana ssh://git@example.com:22/a.git",
    "http://localhost:3000/users?email=ana@example.com https://example.com:8443/a/b@2.png",
    "user:password@tcp(localhost:3306)/app",
    "sqlcmd -U sa -P $SA_PASSWORD && mysql -u root -p shop",
    "mysql -u root -plocal_password",
    "zip -r out.zip src; cp -P links out",
    "start mysql and then `mkdir -pv build`",
    "mysql --protocol tcp",
    f"public_key: {RANDOM}, cache key: {COMMIT}, monkey={RANDOM}",
    "ghp_" + "x" * 36,
    "task-" + RANDOM,
    f"commit {COMMIT}, request {UUID}, token: {UUID}",
    f"A key starts with {pem_edge('BEGIN')} and ends with {pem_edge('END')}.",
    f"{pem_edge('BEGIN', 'PUBLIC KEY')}\n{KEY_LINES}\n{pem_edge('END', 'PUBLIC KEY')}",
    "Put it between `<private>` and `</private>`, as in <private>...</private>.",
    "macOS logs <private> in place of a string",
]


@pytest.mark.parametrize(("kind", "token"), VENDOR_TOKENS, ids=[kind for kind, _ in VENDOR_TOKENS])
@pytest.mark.parametrize("template", ["§", "try §.", 'API_KEY="§"', "log\\n§\\n", "https://ana:§@example.com"])
def test_vendor_token_is_masked_once_and_named(kind, token, template):
    assert mask(template.replace("§", token)) == Masked(template.replace("§", "[masked]"), (kind,))


@pytest.mark.parametrize(("kind", "template", "secret"), IN_CONTEXT, ids=[case[1] for case in IN_CONTEXT])
def test_value_goes_and_its_surroundings_stay(kind, template, secret):
    expected = template.replace("§", "[masked]")
    assert mask(template.replace("§", secret)) == Masked(expected, (kind,))
    assert mask(expected) == Masked(expected, ())


@pytest.mark.parametrize("text", HARMLESS)
def test_placeholders_code_and_prose_are_left_alone(text):
    assert mask(text) == Masked(text, ())


def test_neighbouring_secrets_are_each_reported():
    masked = mask(f"?password=$P&password={WORD}&password={WORD}&api_key={RANDOM}")
    assert masked.text == "?password=$P&password=[masked]&password=[masked]&api_key=[masked]"
    assert masked.kinds == ("password", "password", "secret")


def test_other_scripts_and_lone_surrogates_survive():
    around = "Łódź 缓存 \ud83d\ude00 \udcff \0 "
    assert mask(f"{around}PASSWORD={WORD} {around}").text == f"{around}PASSWORD=[masked] {around}"


def test_secret_exposed_by_another_mask_is_masked_too():
    masked = mask(f"curl <private>a\nb</private> -u ana:{WORD}")
    assert masked.text == "curl <private>[masked]</private> -u ana:[masked]"


@pytest.mark.parametrize("opening", ["<private>", pem_edge("BEGIN"), "token=$A&", "curl ", "://a:", "eyJ"])
def test_secret_is_found_after_thousands_of_false_starts(opening):
    noise = opening * 5000
    assert mask(f"{noise}\nPASSWORD={WORD}").text == f"{noise}\nPASSWORD=[masked]"


FRAGMENTS = [
    *(part for _, template, secret in IN_CONTEXT for part in (*template.split("§"), secret)),
    *(token for _, token in VENDOR_TOKENS),
    *" \n\"'`\\=:;&@é\udc80",
    "[masked]",
]
mixtures = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(before=mixtures, vendor=st.sampled_from(VENDOR_TOKENS), after=mixtures)
def test_any_text_loses_its_token_and_is_then_stable(before, vendor, after):
    _, token = vendor
    masked = mask(f"{before} {token} {after}")
    assert f" {token} " not in masked.text
    assert mask(masked.text) == Masked(masked.text, ())
