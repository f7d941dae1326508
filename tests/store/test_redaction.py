import pytest
from hypothesis import given
from hypothesis import strategies as st

from seawall.store.redaction import redact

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


@given(st.sampled_from(TOKENS), st.integers(0, 120), st.integers(1, 60))
def test_no_cut_leaves_a_piece_of_a_token(token, padding, copies):
    redacted = redact("x" * padding + f" {token}" * copies, 100)
    assert len(redacted) <= 100
    assert "Zq" not in redacted
