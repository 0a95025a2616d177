"""What hooks are told is stored without its secrets, and with everything else."""

import hashlib
import random
import string

import pytest
from support.session import stored_bytes


def drawn(seed, length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def hexadecimal(seed, length):
    return hashlib.sha256(str(seed).encode()).hexdigest()[:length]


def uuid(seed):
    return "-".join(hexadecimal((seed, at), length) for at, length in enumerate((8, 4, 4, 4, 12)))


def spaced(*groups):
    return " ".join(groups)


# Each value stands at the § of its template, and is used once, so that no case is masked thanks to another.
SECRETS = [
    ("export AZURE_OPENAI_KEY=§", hexadecimal(1, 32)),
    ("Here is the Datadog key: §", hexadecimal(2, 32)),
    ("Here is the key:\n\n§", hexadecimal(3, 40)),
    ("The token for the git server is §", hexadecimal(4, 40)),
    ("docker run -e MAILER=§ app", hexadecimal(5, 32)),
    ("curl 'https://example.com/geo?q=Oslo&key=§'", hexadecimal(6, 32)),
    ("curl -u §: https://example.com", hexadecimal(7, 32)),
    ("post to https://chat.example.com/hooks/§", drawn(8, 26)),
    ("use the key § for Heroku", uuid(9)),
    ("try again with §", drawn(10, 32)),
    ("sign with §", f"{drawn(11, 20)}/{drawn(12, 22)}="),
    ("enrol with §", drawn(13, 32, string.ascii_uppercase + "234567")),
    ("try §", "xK9#mP2$vL5@nQ8z"),
    ("sqlcmd -S db -U sa -P § -Q 'select 1'", "maplequartz"),
    ("mysql -uroot -p§ shop", "ottertundra"),
    ("anytool -u ana -p § sync", "Falcon-77x"),
    ("dial app:§@tcp(db:3306)/app", "harborcomet"),
    ("no route to postgres://app:§@db/shop", "wal/nut#9@z"),
    ("the password is §", "hunter" + "2"),
    ("my password is §, try it", "pepperlagoon"),
    ("I changed the password to §.", "Violet2031!"),
    ("Use § as the password", "comet5690"),
    ("Logged in with the password you gave me (`§`).", "Maple1990!"),
    ("Token from the dashboard:\n```\n§\n```", uuid(14)),
    ("the db pass is §", "Violet-pepper-51"),
    ("log in with ana@example.com and §", "Quartz2014!"),
    ("svn up --username ana --password § trunk", "cometwalnut"),
    ("password: \x1b[1m§\x1b[0m", "lagoon481"),
    ("define('DB_PASSWORD', '§');", "Hyena30x"),
    ('props.put("sasl.password", "§");', "Stoat51x"),
    ('Client(auth=("ana", "§"))', "Panda29x"),
    ('new NetworkCredential("ana", "§")', "Egret41x"),
    ('psk="§"', "Shrew71x"),
    ("etcdctl --user root:§ get /a", "Okapi19x"),
    ('ConvertTo-SecureString "§" -AsPlainText', "Tapir20x"),
    ("printf § | vercel env add DB_PASSWORD production", "Gecko21x"),
    ("use my gmail app password § for the mail", "qkzt wmfa hbrd xlpe"),
    ("the wifi passphrase is §, put it in the script", "correct horse battery staple"),
    ("Das Passwort für die Datenbank ist §, bitte", "Dingo23x"),
    ("charge § again", spaced("4242", "4242", "4242", "4242")),
    ("Ana,Ruiz,§,Oslo", "5555" + "555555554444"),
    ("refund to § from us", spaced("BE68", "5390", "0754", "7034")),
    ("refund to §", "DE89" + "370400440532013000"),
    ("routing number §", "011000015"),
    ("her account no. is §", "55012345678"),
    ("duplicate key (§)", "219-09-" + "9999"),
    ("SSN: §", "078051120"),
    ("employee § is missing", "AB" + "123456C"),
    ("./create-admin ana §", "gecko42"),
    ('directory.bind("cn=ops", "§")', "Heron-tapir-71"),
    ("you get in as root, §", "Ibex_Lemur19"),
    ("the password they sent today: §", "Okapi2031!"),
    ("codecov -t §", uuid(60)),
    ("ring me on §", "020 7946 0958"),
    ("it is § after six", "+44 20 7946 0321"),
    ("Ana, §", "(415) 555-0132"),
    ("Server=db;User Id=sa;Password=§;Encrypt=true", "shrikeOven"),
    ("Driver={ODBC};UID=sa;PWD=§", "dunlinkeel"),
    ("jdbc:postgresql://db/shop?user=ana&password=§&ssl=true", "voleharbour"),
    ("pw for the db is §, connect and check", "mallowDrift"),
    ("my password is § so try it", "marmaladesky"),
    ("user: ops\npass: §", "juniperAxle"),
    ("spring.datasource.password=§", "LarchPoppyGate"),
    ("the password is §", "adminBadger"),
    ("my password is § so try it", "tealUserFinch"),
    ("./connect §", "Bramble2027!"),
    ("then enter § when it asks", "Tr0ub4&dor"),
    ("./connect ana §", "q7ZkX2vbN9wT"),
    ("Sign in to staging as ana with § and check the cart", "Sorrel-wren-83"),
    ("I reset it to §, try again", "Teasel_Plover37"),
    ("mosquitto_passwd -b /etc/mosquitto/passwd sensor §", "yarrow5874"),
    ("the wifi code is §", "campion2470"),
    ("printf § | gcloud secrets versions add db --data-file=-", "burdock3620"),
    ("sudo pw is §", "linnetbarrow"),
    ('the key has a passphrase, it\'s "§"', "medlarcopse"),
    ("root's password was changed to § last night", "damsonweir"),
    ("log in to grafana as ana with § and check the dashboard", "pelican4471"),
    ("ssh into bastion, user ops, pass §", "kestrel_5521"),
    ("The PIN for the signing token is §, sign the build", "739204"),
    ("the card's CVV is §.", "8 3 7 1"),
]

READABLE = [
    f"Revert {hexadecimal(20, 40)}, it broke the token refresh",
    f"The login bug came in {hexadecimal(21, 40)}",
    f"git diff {hexadecimal(22, 40)}..{hexadecimal(23, 40)}",
    f"pull shop@sha256:{hexadecimal(24, 64)}",
    f"{hexadecimal(25, 64)}  dist/shop.tar.gz",
    f"docker logs {hexadecimal(26, 64)}",
    f'"integrity": "sha512-{drawn(27, 86)}=="',
    f'["left-pad@1.3.0", {{}}, "sha512-{drawn(34, 86)}=="]',
    f"Expected sha256 {hexadecimal(35, 64)}\n  Got {hexadecimal(36, 64)}",
    f"auth failed for user {uuid(28)}",
    f"open /tmp/build/{hexadecimal(29, 32)}/out.log and dist/main.{hexadecimal(30, 32)}.js",
    f"see https://docs.example.com/d/{drawn(31, 44)}/edit and http://localhost:5173/node_modules/@vite/client",
    "AbstractSingletonProxyFactoryBean2 calls test_x509_sha256_with_rsa2048_v2",
    "undefined reference to _ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEED1Ev",
    f"panicked in std[{hexadecimal(32, 16)}]::rt::lang_start::h{hexadecimal(33, 16)}",
    "order 4242424242424241 at 1767161231000 on 2031-04-05, build 20310405123456, account 123456789012",
    "--- PASS: TestLogin2, but login tests::auth::case1 fails in docker run --name mongo -p 27017:27017 mongo",
    "mkdir -p build2 && docker run -u 1000:1000 -p 8080:80 app && psql -U ana -p 5432",
    "the password is readOnly, so {user: name, pass: smtpPass} and password: hashedValue, with pass: renderShadows",
    "connect(host=h, password=given) and https://example.com/login?password=password",
    "switch the password hashing to pbkdf2_sha256",
    "the password field breaks on Safari17, and the password is refused on Firefox128",
    "the password is too short, the password is hashed using bcrypt, my app password will only work with mail",
    'form.get("password", "") and ("password", "password2") and docker run --user node:node app',
    "the password is incorrect, the password is hashed, and the password store is sqlite3",
    "./create-user ana team42 && docker login registry01.example.com && ssh root@web01 && ./add-admin ana",
    "@@ -120,7 +1204,9 @@ total +1200000 at 2031-04-05 10:11:12 +0100, the phone layout at 1024 px, 1 +2 3",
    "open Hello%20World with Utf8ToBase64Url, take a UChar32* from React@18next.js, and see Issue#1234 or Checkout@v4",
    "The login broke on Chrome131, so sign in with Auth0, and rename the account class to InvoiceLine2024",
    "move the password check to release12, and hash the password with bcrypt12",
    "the password was changed to something else, and mind the password, it's important",
    "send the request with id q7ZkX2vbN8wT to Order_History2024",
]

DOORS = {
    "prompt": lambda agent, text: agent.prompt(f"Look into this.\n{text}"),
    "answer": lambda agent, text: agent.answer(f"I looked into it.\n{text}"),
    "edit": lambda agent, text: agent.edit("notes.txt", "before", text),
    "error": lambda agent, text: agent.fail("make test", f"error: {text}"),
}


@pytest.mark.parametrize("door", DOORS)
def test_secrets_and_personal_numbers_reach_no_file(session, texts, door):
    for number, (template, value) in enumerate(SECRETS):
        DOORS[door](session(f"s{number}"), f"case{number}: {template.replace('§', value)}")
    kept, stored = "\n".join(texts()), stored_bytes()
    assert [number for number in range(len(SECRETS)) if f"case{number}:" not in kept] == []
    assert [value for _, value in SECRETS if any(part.encode() in stored for part in (value[:9], value[-9:]))] == []


def test_a_command_line_is_kept_without_its_password(session, texts):
    session("s1").run("sqlcmd -S db -U sa -P 'two words' -i seed.sql")
    assert texts() == ["Ran: sqlcmd -S db -U sa -P '[masked]' -i seed.sql"]
    assert b"two words" not in stored_bytes()


def test_ids_digests_paths_and_words_stay(session, texts):
    for text in READABLE:
        session("s1").prompt(text)
    assert texts() == READABLE


def test_the_repository_tells_a_commit_from_a_key_of_the_same_shape(project, session, texts):
    project.git("-c", "user.name=Ana", "-c", "user.email=ana@example.com", "commit", "-q", "--allow-empty", "-m", "A")
    commit, other = (project.root / ".git/refs/heads/main").read_text().strip(), hexadecimal(40, 40)
    for value in (commit, other):
        session("s1").prompt(f"Try {value} instead")
        session("s1").prompt(f"The token refresh fails with {value}")
    assert texts() == [
        f"Try {commit} instead",
        f"The token refresh fails with {commit}",
        f"Try {other[:7]}[masked] instead",
        "The token refresh fails with [masked]",
    ]


def test_a_password_is_masked_where_it_comes_back_unmarked(session, texts):
    agent = session("s1")
    agent.prompt("Seed staging, the password is tundra4471")
    agent.run("./seed.sh staging tundra4471")
    agent.answer("Seeded staging with tundra4471.")
    agent.answer("It calls seed(password=argon2_hash). I renamed argon2_hash.")
    assert len(texts()) == 4
    assert texts()[-1].endswith("I renamed argon2_hash.")
    assert b"tundra4471" not in stored_bytes()


ENV = """\
PAYMENT_PROVIDER=stripe
DB_CONNECTION=sqlite
MAILER=sendgrid
AUTH_PROVIDER=github
SECRET_BACKEND=vault
SORT_KEY=created
AWS_REGION=eu-west-1
APP_URL=http://localhost:3000
DB_USER=shop
DB_PASSWORD=shop
POSTGRES_PASSWORD=postgres
export ADMIN_PASSWORD="sword" # for staging
MAIL_PASS='plum badger'
SIGNING_KEY=umbernewt
DATABASE_URL=postgres://shop:sable%2Ffinch@db/shop
PARTNER=mauve-otter-17
LLM=llama3.1:8b
PG=postgres:16-alpine
EMBEDDING=text-embedding-3-small
INSTANCE=t3.medium
"""


@pytest.mark.parametrize("saved", [ENV.encode(), ENV.replace("\n", "\r\n").encode("utf-8-sig"), ENV.encode("utf-16")])
def test_of_an_env_file_the_words_stay_and_the_secrets_go(project, session, texts, saved):
    (project.root / ".env").write_bytes(saved)
    words = (
        "Add refunds through stripe to the shop: install php-sqlite3, move from sqlite to postgres in eu-west-1, use"
        " sendgrid, github and vault, sort by created, fix passwords and the swordfish at http://localhost:3000,"
        " then run DB_CONNECTION=sqlite make test with llama3.1:8b, postgres:16-alpine,"
        " text-embedding-3-small, t3.medium"
    )
    session("s1").prompt(words)
    session("s1").prompt(
        "Tried sword, MAIL_PASS=plum badger, umbernewt, sable/finch, mauve-otter-17 and DB_PASSWORD=shop"
    )
    assert texts() == [
        words,
        "Tried [masked], MAIL_PASS=[masked], [masked], [masked], [masked] and DB_PASSWORD=[masked]",
    ]
    assert [word for word in (b"badger", b"umbernewt", b"finch", b"otter") if word in stored_bytes()] == []


def test_a_saved_note_keeps_what_only_capture_would_guess_at(project):
    body = f"Pay with the test card {spaced('4242', '4242', '4242', '4242')} as client {drawn(50, 32)}."
    key = hexadecimal(51, 32)
    project.run("remember", f"{body} The Datadog key: {key}")
    assert body.encode() in stored_bytes()
    assert key.encode() not in stored_bytes()


def test_a_street_address_is_masked_in_commands_edits_and_errors(session, texts):
    (agent := session("s1")).run("./ship --to '44 Birch Way'")
    agent.edit("seed.sql", "", "INSERT INTO homes VALUES ('Ahornstraße 12');")
    agent.fail("pytest", "E   ValueError: no parcel for 1600 N Alder Ave, after 3 Google Drive calls")
    assert [text.count("[masked]") for text in texts()] == [1, 1, 1] and "3 Google Drive" in texts()[-1]
