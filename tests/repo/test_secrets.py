"""Every secret here is made up, and is put together from parts so that no scanner takes it."""

import json
from base64 import b64encode
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import pytest

from evidence_ladder.repo.secrets import Secrets
from evidence_ladder.reports.stream import EXCERPT_LIMIT, Excerpt

KEY = "made<up>&\"key'/9f8e7d6c5b4a"
RANDOM = "a1B2c3D4e5" * 9
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("no route to postgres://shop:{}@db/shop", "plain"),
        ("redis://:{}@cache:6379/0", "p@ss!w0rd"),
        ("amqp://guest:{}@mq", "ab/cd+ef=="),
        ("assert 'mysql://root:{}...b/shop' == ''", "hunt"),
        ("https://{}@git.example/acme", RANDOM[:32]),
        ("GET /pay?api_key={}&amount=3", "k3y"),
        ("GET /blob?sv=1&X-Amz-Signature={}", "0af3"),
        ("Server=db;User Id=sa;Password={};", "Sw0rd!"),
        ("host=db user=shop password={} dbname=shop", "swordfish"),
        ("{{'Authorization': 'Bearer {}'}}", RANDOM[:20]),
        ("Authorization: Basic {}", b64encode(b"ann:swordfish").decode()),
        *(
            ("401 for {}.", start + RANDOM[:length])
            for start, length in [
                ("ghp_", 36),
                ("github_pat_", 82),
                ("glpat-", 20),
                ("AIza", 35),
                ("xoxb-", 40),
                ("sk_live_", 90),
                ("sk-ant-", 80),
                ("npm_", 36),
                ("pypi-AgE", 70),
            ]
        ),
        ("denied: {}", "AKIA" + "A1B2" * 4),
        ("cookie {} expired", f"eyJ{RANDOM[:17]}.eyJ{RANDOM}.{RANDOM[:43]}"),
    ],
)
def test_a_secret_is_known_by_its_shape(text, secret):
    assert Secrets({}).mask(text.format(secret)) == text.format("***")


@pytest.mark.parametrize("length", [None, 140])
def test_a_private_key_is_masked_whole_or_cut_off(length):
    text = PEM.format(f"{RANDOM[:64]}\n{RANDOM[:64]}")[:length]

    assert RANDOM[:10] not in Secrets({}).mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "assert 677 == 499",
        "GET http://localhost:8080/users/ann@example.com",
        "assert 'http://localhost:80...' == ''",
        "git@example.com:acme/shop.git",
        "login(user, password=wrong)",
        "GET /items?key=tea&sort=name",
        "Basic authentication is required",
        "task-runs-with-a-very-long-name-of-many-words-2",
        "commit " + "a1" * 20,
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Secrets({}).mask_output(text) == text


@pytest.mark.parametrize(
    "spell",
    [
        str,
        repr,
        json.dumps,
        lambda key: quote(key, safe=""),
        lambda key: b64encode(key.encode()).decode(),
        lambda key: quoteattr(repr(key)),
    ],
)
def test_a_variables_value_is_masked_however_it_is_spelled(spell):
    masked = Secrets({"PAY_API_KEY": KEY}).mask(spell(KEY))

    assert masked.strip("'\"=") == "***"


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("PGPASSWORD", "s3cr3t", True),
        ("db_pass", "s3cr3t", True),
        ("MYSQL_PWD", "s3cr3t", True),
        ("SLACK_WEBHOOK", "https://chat.example/T0", True),
        ("AUTH_URL", "https://login.example/v1", False),
        ("PWD", "folder-1", False),
        ("KEYBOARD", "qwerty1", False),
        ("SECRET_NAME", "shop-prod-1", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__, False),
        ("AUTH_ENABLED", "true", False),
    ],
)
def test_a_variable_is_secret_by_its_name(name, value, is_secret):
    assert Secrets({name: value}).mask_output(value) == ("***" if is_secret else value)


def test_the_password_in_any_variables_address_is_masked_on_its_own():
    secrets = Secrets({"DATABASE_URL": "postgres://shop:s3cr%21t@db/shop"})

    assert secrets.mask("wrong password s3cr!t for shop") == "wrong password *** for shop"


def test_a_password_that_is_a_word_is_masked_in_output_but_in_no_name_or_path():
    secrets = Secrets({"POSTGRES_PASSWORD": "postgres"})
    text = "tests/postgres/test_postgres.py: postgres://db refused "

    assert secrets.mask_output(text + "'postgres'") == text + "'***'"
    assert secrets.mask("it connects to postgres") == "it connects to postgres"


def test_what_a_runner_has_left_of_a_value_is_masked():
    secrets = Secrets({"PAY_TOKEN": "madeup-9f8e7d6c5b4a-0123456789"})

    assert secrets.mask("assert 'x madeup-9f...3456789 y'") == "assert 'x ***...*** y'"


@pytest.mark.parametrize("shift", range(0, 30, 6))
def test_no_cut_of_a_long_failure_leaves_a_part_of_a_secret(shift):
    url, padding = "redis://:QQQQQQQQQQQQ@c", " " * (EXCERPT_LIMIT // 2 - shift)
    text, kept = f"a{padding}{url}{' ' * 50_000}{url}{padding}z", Excerpt()
    for start in range(0, len(text), 1000):
        kept.add(text[start : start + 1000])

    assert "Q" not in str(kept)


def test_secrets_that_overlap_become_one_mask_and_other_cuts_are_left_alone():
    secrets = Secrets({"A_KEY": "one-1111-2222", "B_KEY": "1111-2222-three"})

    assert secrets.mask("wait... one-1111-2222-three") == "wait... ***"
