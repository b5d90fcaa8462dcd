"""Secrets are redacted before anything is stored or indexed, and ordinary text is left alone."""

import pytest

from consolidation.api.search import search_memory
from consolidation.transcripts import limits
from consolidation.transcripts.redaction import MASK, redact, redact_all
from tests.support.transcripts import claude, turn, use

RANDOM = "q7Zr2LmX9vKp4TnB8wYc3HdF6sJg5AeU1oRi"
WORD = "hunter2x"


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        *(
            ("Use {} for it.", prefix + RANDOM)
            for prefix in (
                "sk-ant-api03-",
                "sk-",
                "ghp_",
                "github_pat_",
                "glpat-",
                "xoxb-",
                "AIza",
                "hf_",
                "sk_live_",
                "npm_",
            )
        ),
        ("id {}", "AKIA" + RANDOM[:16].upper()),
        ("bot {}", "123456789:AA" + RANDOM[:33]),
        ("jwt {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", RANDOM),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}", RANDOM),
        ("postgres://app:{}@db:5432/shop", "p@ss-w0rd"),
        ("redis://:{}@cache", WORD),
        ("https://{}@example.com/repo.git", RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("Cookie: {}", f"session={RANDOM}; theme=dark"),
        ("DB_PASSWORD={}", "letmein"),
        ("export AWS_SECRET_ACCESS_KEY={}", RANDOM + "/+"),
        ('{{"apiKey": "{}"}}', RANDOM),
        ('password = "{}"', "correct horse battery"),
        ("password: {}", WORD),
        ("secret: {}", "s3cr3t"),
        ("<password>{}</password>", WORD),
        ("Server=db;Password={};User=app", WORD),
        ("The password for the database is {}.", WORD),
        ("Log in with password {} first.", WORD),
        ("machine db login app password {}", WORD),
        ("mysql -u root -p{} shop", WORD),
        ("curl -u app:{} localhost", WORD),
        ("My card is {}.", "4111 1111 1111 1111"),
        ("card={}", "378282246310005"),
    ],
)
def test_a_secret_is_masked_and_the_text_around_it_stays(around, secret):
    text, expected = around.format(secret), around.format(MASK)
    assert redact(text) == redact_all([text])[0] == redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=4096, token_count = 12345678",
        "password = get_password()",
        "def login(password: str, token: Optional[str] = None):",
        "self.password = password",
        "connect(name, token=token).kill()",
        "password: (bool, optional): Hide typed text.",
        "secret_key = settings.SECRET",
        "const token = await getToken();",
        "password: z.string().min(8),",
        'API_KEY = os.environ["API_KEY"]',
        "DB_PASSWORD=${DB_PASSWORD} API_KEY=<your-key> TOKEN=$TOKEN",
        "postgres://app:${PASSWORD}@db/shop and http://localhost:8081/@me",
        "git@example.com:shop/api.git",
        "The token is expired, and the password is stored in the vault.",
        "Log in with password authentication.",
        "PWD=/home/dev/shop",
        "pass: 12 fail: 0",
        "primary key: user_id",
        "task-management-service-for-everyone-2026",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "order 4111111111111112 at 1773133200000, id 550e8400-e29b-41d4-a716-446655440000",
        "-----BEGIN PUBLIC KEY-----\n" + RANDOM,
    ],
)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert redact(text) == text


def test_no_secret_reaches_the_store_or_the_index(store):
    key, own = f"ghp_{RANDOM}", "acme31337"
    store.scope = store.scope.with_options(redact=(r"acme\d+",))
    padding = "x " * (limits.EVENT_CHARACTERS // 4 - 5)
    coloured = f"TOKEN=\x1b[32m{RANDOM}\x1b[0m"
    store.save(
        "a.jsonl",
        claude(
            turn("user", f"Deploy with {key} and {own}."),
            *use("Bash", {"command": f"{'y' * 280} {key}"}, coloured),
            turn("user", f"{padding}{key} {padding * 2}"),
        ),
    )
    store.ingest()
    stored = repr(store.events())
    assert f"Deploy with {MASK} and {MASK}." in stored
    assert RANDOM[:5] not in stored
    assert search_memory(store.scope, "deploy", layer="transcripts")
    assert search_memory(store.scope, f"{RANDOM} {own}", layer="transcripts") == []
