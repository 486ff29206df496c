import pytest

from server.review.privacy import holds_secret, is_private

# Put together here, so that no scanner takes this file for a leak.
KEY = "a1B2" * 6


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        "app/.ENV.local",
        ".env-production",
        "secrets.yml",
        "/u/.kube/config",
        "/u/keys/id_ed25519_work",
        "a.pem",
    ],
)
def test_a_file_is_private_by_its_name_or_its_folder(name):
    assert is_private(name)


@pytest.mark.parametrize("name", ["", "env.py", "config", "src/keyboard.c", ".env/lib/a.py"])
def test_other_files_are_not(name):
    assert not is_private(name)


@pytest.mark.parametrize(
    "text",
    [
        f"client = Client('sk-{KEY}')",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "url = postgres://app:hunter2@db/app",
        "a: 1\r\npassword: hunter22\r\nb: 2",
        f'"apiKey": "{KEY}",',
        f"curl -H 'Authorization: Bearer {KEY}'",
        f"createClient(url, 'eyJ{KEY}.eyJ{KEY}.{KEY}')",
    ],
)
def test_a_secret_is_known_by_its_look(text):
    assert holds_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "password = read_password(tries=3)",
        "token = tokens[0]",
        "Authorization: Bearer ${ACCESS_TOKEN_FOR_V2}",
        'api_key = os.environ["API_KEY_2"]',
        "url = postgres://app:${PASSWORD}@db/app",
        "class = 'sk-fading-circle-large'",
    ],
)
def test_code_that_only_handles_secrets_is_none(text):
    assert not holds_secret(text)
