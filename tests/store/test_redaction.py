import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seawall.store.redaction import redact, redact_data

BODY = "Zq7" * 12
TOKENS = [prefix + BODY for prefix in ("ghp_", "github_pat_", "sk-ant-api03-", "sk_live_", "xoxb-")]


@pytest.mark.parametrize(
    "text",
    [
        *TOKENS,
        "AKIA" + BODY[:16].upper(),
        f"eyJ{BODY}.{BODY}.{BODY}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}",
        f"psql postgres://app:{BODY}@db/shop",
        f"curl -H 'Authorization: Bearer {BODY}' x",
        f'curl -H "X-Api-Key: {BODY}" x',
        f"curl -u me:{BODY} x",
        f"curl 'https://x/?access_token={BODY}&a=1'",
        f"export AWS_SECRET_ACCESS_KEY={BODY}",
        f"DB_PASSWORD='two {BODY}' make",
        f'{{"password": "{BODY}"}}',
        f"tool --api-key {BODY}",
        f"aws configure set aws_secret_access_key {BODY}",
        f"docker login -u me -p {BODY}",
        f"gh secret set NAME --body {BODY}",
        f"redis-cli -h db -a {BODY} ping",
        f"curl 'https://x/?key={BODY}'",
        f"curl -H 'X-Auth: {BODY}'",
        f"curl -H 'Cookie: a=1; session={BODY}'",
        f"password:   {BODY}",
        f"mysql -u root -p{BODY} shop",
        f"https://hooks.slack.com/services/T0/B0/{BODY}",
    ],
)
def test_secrets_are_masked(text):
    redacted = redact(text, 1_000)
    assert "[redacted]" in redacted
    assert "zq7" not in redacted.lower()


@pytest.mark.parametrize(
    "text",
    [
        "git checkout task-runner-for-the-weekend",
        "pytest tests/test_tokens.py -k password",
        'curl -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com:443/user',
        "mkdir -p out && git push -u origin main",
        "git show 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_commands_stay_as_they_are(text):
    assert redact(text, 1_000) == text


# The secret stands between « and ».
PLACED = r"""
apiKey := "«open sesame»"
var apiKey string = "«swordfish»"
password: str = "«swordfish»"
password: Optional[str] = '«swordfish»'
const dbPassword: string = `«swordfish»`;
const API_KEY: &str = "«swordfish»";
'password' => '«swordfish»',
:client_secret => "«swordfish»"
os.environ["API_TOKEN"] = "«swordfish»"
if password == "«swordfish»":
connect(user="me", password="«sword\"fish»", port=5)
connect(password=«hunter2», port=5)
SECRET_KEY = b"«swordfish»"
{"accessToken":"«swordfish»","expires":5}
curl -d "{\"password\": \"«swordfish»\"}" x
PASSWORD=«swordfish» make
DB_PASS=«123456» make
PGPASSWORD=«postgres» psql
API_TOKEN ?= «abc123»
PASSWORD="«cut off here»
password = «swordfish»
  password: «swordfish» # of the database
  password: «p@ss-w0rd!»
  password: «Swordfish»
  client_secret: «my_dark_horse»
<password>«swordfish»</password>
{"name": "DB_PASSWORD", "value": "«swordfish»"}
Server=db;Uid=sa;Pwd=«swordfish»;Database=x
stripe_key = "«a1b2c3d4e5f6g7»"
sqlcmd -S db -U sa -P «swordfish» -Q "select 1"
sqlcmd -P'«sword fish»'
http -a me:«swordfish» example.com/private
https POST example.com/private --auth='me:«swordfish»'
smbclient //nas/share -U me%«swordfish» -c ls
lftp -u me,«swordfish» ftp.example.com
requests.get(url, auth=("me", "«swordfish»"))
session.auth = (user, '«sword fish»')
HTTPBasicAuth("me", "«swordfish»")
req.SetBasicAuth("me", "«swordfish»")
smtp.login("me", "«swordfish»")
cqlsh -u me -p «swordfish»
7z x -p«swordfish» backup.7z
sqlplus -S scott/«swordfish»@db
rabbitmqctl add_user me «swordfish»
mosquitto_pub -u me -P «swordfish» -t news
ConvertTo-SecureString "«swordfish»" -AsPlainText
echo 'me:«swordfish»' | sudo chpasswd
echo «swordfish» | sudo -S make install
vault login «s.a1b2c3d4e5»
vault login -no-print «myroot»
vault login -method=userpass username=me password=«swordfish»
npm config set //registry.example/:_authToken «swordfish»
_authToken «swordfish»
//registry.example/:_authToken=«swordfish»
ENV API_KEY «swordfish»
tool --password «swordfish» --verbose
tool --token=«swordfish»
curl -su me:«swordfish» x
mongosh -u me -p «swordfish»
sshpass -p «swordfish» ssh -p 22 host
htpasswd -bc file me «swordfish»
openssl rsa -passin pass:«swordfish»
echo «swordfish» | docker login -u me --password-stdin
machine example.com login me password «swordfish»
CREATE USER me IDENTIFIED BY '«swordfish»';
ALTER ROLE me PASSWORD '«swordfish»';
Authorization: Basic «bWU6eW91»
{"Authorization": "Bearer «swordfish»"}
{"Authorization": "«swordfish»"}
define('DB_PASSWORD', '«swordfish»');
user.setPassword("«swordfish»")
{user: "me", pwd: "«swordfish»"}
db_pass=«swordfish»
The password is «hunter2»
redis://:«p@ss»@cache:6379
"""
HARMLESS = """
assert token_count == 5
assert token == 5
assert tokens == ["a", "b"]
assert token == "IDENT"
Unexpected token: }
SyntaxError: Unexpected token: '}'
Unexpected token: else
Unexpected token '<', "<html>" is not valid JSON
max_tokens=4096
{"input_tokens": 12, "max_tokens": 4096}
tokenizer = "bert-base-uncased"
eos_token="</s>"
docker run -u 1000:1000 image
docker run --user app:app image
docker run -u $(id -u):$(id -g) image
docker run --name mysql -p 3306:3306 mysql
docker run mongo -p 27017:27017
git push -u origin:main
date -u +%H:%M
--- PASS: TestLogin (0.01s)
pass=12 fail=0
PWD=/home/user/project
PASSWORD_MIN_LENGTH=12
TOKEN_FILE=/run/secrets/token
GOOGLE_APPLICATION_CREDENTIALS=./key.json
cache_key = "abc"
foreign_key: "user_id"
sorted(rows, key=len)
def login(password: str, token: Token | None = None):
password: string;
password: SecretStr
password = getpass()
password = request.form["password"]
self.password = password
token = next_token
token, err := lexer.Next()
token := lexer.Next()
login(password=password, token=self.token)
apiKey: process.env.API_KEY,
api_key=os.environ["API_KEY"]
password: ${{ secrets.PASSWORD }}
PASSWORD="$(pass show db)"
password = ""
has_password: true
id-token: write
Invalid password: too short
The access_token expires after an hour
Use bearer authentication
error: --token is required
  --password PASSWORD  the password
vault login -method=oidc
Run vault login first.
sqlcmd -S db -E -Q "select 1"
http -a me example.com:8080/private
python -m http.server -a 0.0.0.0:8000
smbclient //nas/share -U me
requests.get(url, auth=(user, password))
oauth = ("github", "google")
echo done | sudo tee /etc/motd
cookie: string
fields = ["password", "email"]
check_password("field")
The password is wrong
password = input("Password: ") or default
headers = {"Authorization": f"Bearer {token}"}
"jsonwebtoken": "^9.0.2",
<label for="password">Password</label>
from ._git_credential import helper
tests/test_auth.py::test_password PASSED
tests/test_token.py:12: AssertionError
"""


@pytest.mark.parametrize("line", PLACED.strip().splitlines())
def test_the_secret_is_masked_and_nothing_else(line):
    before, secret, after = re.split("[«»]", line)
    redacted = redact(before + secret + after, 1_000)
    assert redacted == f"{before}[redacted]{after}"
    assert redact(redacted, 1_000) == redacted


@pytest.mark.parametrize("line", HARMLESS.strip().splitlines())
def test_code_and_messages_stay_as_they_are(line):
    assert redact(line, 1_000) == line


def test_a_key_in_data_hides_only_a_secret():
    plain = {"cache_key": "abc", "max_tokens": 5, "has_password": True, "key": "PROJ-12"}
    hidden = {"apiKey": "abc", "credentials": {"user": "me"}, "maps_key": BODY}
    assert redact_data(plain | hidden, 100) == plain | dict.fromkeys(hidden, "[redacted]")


@given(st.sampled_from(TOKENS), st.integers(0, 120), st.integers(1, 60))
def test_no_cut_leaves_a_piece_of_a_token(token, padding, copies):
    redacted = redact("x" * padding + f" {token}" * copies, 100)
    assert len(redacted) <= 100
    assert "Zq" not in redacted
