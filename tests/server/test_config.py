import pytest

from server import config

CLEAN = 'version = 1\ngate = "agent"\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def test_with_no_file_or_an_empty_one_every_edit_is_reviewed(path):
    assert config.load(path) == config.Config("always", warnings=())
    path.touch()
    assert config.load(path) == config.Config("always", warnings=())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        "# Zoë's policy\n\n\tgate='agent'  # for now\n\n",
    ],
    ids=["clean", "BOM", "CRLF", "no final newline", "comments and no version"],
)
def test_however_an_editor_saves_it_the_policy_is_the_same(path, text):
    path.write_bytes(text.encode())

    assert config.load(path) == config.Config("agent", warnings=())


@pytest.mark.parametrize(
    ("text", "key"), [('Gate = "agent"', "Gate"), ('[policy]\ngate = "agent"', "policy")]
)
def test_an_unknown_key_is_named_and_changes_nothing(path, text, key):
    path.write_text(text)

    loaded = config.load(path)

    assert loaded.gate == "always"
    assert loaded.warnings == (
        f"{path}: unknown key {key!r} is ignored; it takes gate, skip, record_turns, "
        "history_days, history_mib, version",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'gate = "never"', """gate must be "always" or "agent", not 'never'"""),
        (b'gate = ["agent"]', "gate must be"),
        (b"gate = false", "gate must be"),
        (b"\ngate = agent", "not valid TOML.*line 2"),
        (b'record_turns = "no"', "record_turns must be true or false"),
        (b"history_days = 0", "history_days must be a whole number"),
        (b"history_mib = 1.5", "history_mib must be a whole number"),
        (b'version = "1"', "version must be a whole number"),
        (b"version = true", "version must be a whole number"),
        (b"version = 0", "version must be a whole number"),
        (b'version = 2\ngate = "new"', "has version 2.*upgrade"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(path, content, cause):
    path.write_bytes(content)

    with pytest.raises(config.ConfigError, match=cause) as raised:
        config.load(path)
    assert str(path) in str(raised.value)


def test_a_folder_in_its_place_is_refused(path):
    path.mkdir()

    with pytest.raises(config.ConfigError, match="unreadable: Is a directory"):
        config.load(path)


@pytest.mark.parametrize("value", ['"*.lock"', "[1]"])
def test_skip_must_be_a_list_of_globs(path, value):
    path.write_text(f"skip = {value}")

    with pytest.raises(config.ConfigError, match="skip must be a list of globs"):
        config.load(path)
