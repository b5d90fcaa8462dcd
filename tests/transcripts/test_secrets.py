"""Secrets are redacted before anything is stored or indexed, and ordinary text is left alone."""

from datetime import UTC, datetime

import pytest

from consolidation.api.agent.recorder import Recorder
from consolidation.api.search import search_memory
from consolidation.changes import edits, log, proposals
from consolidation.changes.model import Draft, Evidence, Kind, Status
from consolidation.store.answers import keep_answer
from consolidation.store.database import database_path, open_store
from consolidation.transcripts import limits
from consolidation.transcripts.redaction import MASK, redact
from tests.support.transcripts import claude, save, turn, use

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
        *(
            ("Use {} for it.", "".join(pieces))
            for pieces in (
                ("ops", "_eyJ", RANDOM * 8),
                ("A3", "-ABC123", "-DEF456", "-GH789" * 4),
                ("AB", "SK", RANDOM * 4, "=="),
                ("bedrock-api", "-key-", RANDOM * 4),
                ("abc8", "Q~", RANDOM[:34]),
                ((RANDOM * 2)[:52], "JQQ", "J99", RANDOM[:26]),
                ((RANDOM * 3)[:76], "+A", "St", RANDOM[:6], "=="),
                ("AK", "Cp", (RANDOM * 2)[:69]),
                ("cmV", "md", (RANDOM * 2)[:59]),
                ("LT", "AI", RANDOM[:20]),
                ("dp.", "st.prd.", RANDOM, "abcdef"),
            )
        ),
        *(
            (around, secret)
            for secret in (RANDOM[:18], "3f786850e387550f" * 2)
            for around in (
                "SESSION_SECRET_STAGING={}",
                "apiKeyProd: {}",
                '{{"token_2": "{}"}}',
                "export POSTMARK_KEY='{}'",
                "GET /geocode?q=Oslo&key={}&lang=en",
                "vault config set api_token {}",
                "deploy --webhook-secret {} --force",
                "deploy --storage-key={}",
                "os.getenv('SIGNING_KEY', '{}')",
                '[{{"name": "API_TOKEN", "value": "{}"}}]',
                r"{{\"value\": \"{}\", \"key\": \"API_TOKEN\"}}",
                '"Name": "/prod/api/token",\n "Type": "SecureString",\n "Value": "{}"',
                '<add key="ApiKey" value="{}" />',
                "<name>db.secret</name>\n<value>{}</value>",
                "ParameterKey=ApiToken,ParameterValue={}",
                "az keyvault secret set --name api-key --value {}",
            )
        ),
        *(
            (around, WORD)
            for around in (
                "DBPASS={}",
                "db_password_prod: {}",
                "- name: SMTP_PASSWORD\n  value: {}",
                "define('DB_PASSWORD', '{}');",
                "requirepass {}",
                "podman login -u ann -p {} quay.io",
                "redis-cli -h cache -a {} ping",
                "echo {} | docker login -u ann --password-stdin",
                "ALTER USER ann IDENTIFIED WITH caching_sha2_password BY '{}';",
                "create role ann with login password '{}';",
            )
        ),
        ("ENV DB_PASSWORD {}", "letmein"),
        ("DB_PASSWORD_PROD: {}", "letmein"),
        ("DB_PASSWORD_ACME={}", WORD),
        ("datasource.password.prod={}", WORD),
        *(
            ("DB_PASSWORD={}\nDEBUG=1", odd)
            for odd in ("aB(3x!9", "xY.9kLm", "k9;Tr,2&x", "{r2D2c")
        ),
    ],
)
def test_a_secret_is_masked_and_the_text_around_it_stays(around, secret):
    text, expected = around.format(secret), around.format(MASK)
    assert redact(text) == redact(expected) == expected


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
        "MAX_TOKENS=4096",
        "PASSWORD_RESET=enabled PASSWORD_ROUNDS=10000 TOKEN_BUDGET=100k_tokens",
        "secret_manager: gcp-sm-v2",
        "TOKEN_TTL_SECONDS=86400 PASSWORD_MIN_LENGTH=12 KEY_ROTATION=90days",
        "DB_PASSWORD_FILE=/run/secrets/db2",
        "SECRET_NAME=prod-db-2024 TOKENIZER=cl100k_base PASSWORD_HASHER=argon2id",
        "CACHE_KEY=3f786850e387550fdab836ed7e6dc881",
        "SORT_KEY=created_at PARTITION=eu1 HOT_KEY=ctrl+shift+F12",
        f"STRIPE_PUBLIC_KEY={RANDOM}",
        "DB_PASSWORD=settings.db2.password",
        "- name: MAX_TOKENS\n  value: 4096\n- name: DB_HOST\n  value: db1.internal",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: db",
        "required = ('DB_PASSWORD', 'S3_BUCKET')",
        "Set DB_PASSWORD before you run it, or pass --api-key instead.",
        "docker run -p 8080:80 shop && docker login -u ann --password-stdin",
        "The author 3f786850e387550f passed 12345678 tests.",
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


@pytest.fixture
def stored_in_clear(store):
    """A scope that was filled before its user wrote a pattern for the secret, with that pattern."""
    scope, now, said = store.scope, datetime.now(UTC), f"Deploy with code {RANDOM} today."
    store.save("a.jsonl", claude(turn("user", said), turn("user", "MAX_TOKENS=4096")))
    Recorder(scope, "chat").record([{"role": "user", "content": f"Yes. {said}"}])
    store.ingest()
    save(scope.recording("unread"), [{"session": "unread", "role": "user", "content": said}])
    quote = Evidence(source="user", quote=f"{RANDOM} today", time=now)
    for name, text in (("a.md", "Deploy on Mondays."), ("b.md", said)):
        edit = edits.create(name, text)
        draft = Draft(kind=Kind.ADD, slot=name, reason="New.", edits=(edit,), evidence=(quote,))
        proposals.record(scope, "run", "offline", draft)
    with open_store(scope) as db:
        keep_answer(db, "one", f'{{"quote": "{RANDOM}"}}')
    assert search_memory(scope, RANDOM, layer="transcripts")
    store.scope = scope.with_options(redact=(r"(?<=code )\w+",))
    return store.scope


def files_holding_the_secret(scope):
    files = (file for file in scope.state.rglob("*") if file.is_file())
    return [file.name for file in files if RANDOM.lower().encode() in file.read_bytes().lower()]


def test_new_rules_reach_the_bytes_of_what_is_stored(stored_in_clear, store):
    scope = stored_in_clear
    assert "dream.duckdb" in files_holding_the_secret(scope)
    assert "New redaction rules" in store.ingest().notices[0]
    assert files_holding_the_secret(scope) == []
    assert search_memory(scope, RANDOM, layer="transcripts") == []
    assert search_memory(scope, "deploy", layer="transcripts")
    assert "MAX_TOKENS=4096" in store.texts()
    assert sum(f"Deploy with code {MASK} today." in text for text in store.texts()) == 3
    with open_store(scope) as db:
        harmless, leaking = log.listed(db)
    assert (harmless.status, harmless.evidence[0].quote) == (Status.PROPOSED, f"{MASK} today")
    assert (leaking.status, leaking.edits) == (Status.SUPERSEDED, ())

    before = database_path(scope).stat().st_ino
    assert (store.ingest().notices, database_path(scope).stat().st_ino) == ([], before)


def test_an_interrupted_redaction_is_finished_by_the_next_ingest(stored_in_clear, store, home):
    cache = stored_in_clear.cache
    cache.symlink_to(moved := cache.rename(home / "cache"))  # A link cannot be purged.
    with pytest.raises(OSError, match="symbolic link"):
        store.ingest()
    cache.unlink()
    moved.rename(cache)
    store.ingest()
    assert files_holding_the_secret(stored_in_clear) == []
    assert search_memory(stored_in_clear, RANDOM, layer="transcripts") == []
