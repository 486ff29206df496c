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
        'gate = "Agent"',
        "# Zoë's policy\n\n\tgate='agent'  # for now\n\n",
    ],
    ids=["clean", "BOM", "CRLF", "no final newline", "a capital", "comments and no version"],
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
        f"{path}: unknown key {key!r} is ignored; it takes gate, skip, wait_for_reviewer, "
        "record_turns, history_days, history_mib, notify_command, notify_after_seconds, version",
    )


def test_a_misspelt_key_that_stops_recording_says_so(path):
    path.write_text("record_turn = false")

    loaded = config.load(path)

    assert not loaded.record_turns
    assert "no turns are recorded" in loaded.warnings[-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'gate = "never"', "gate: .* 'always' or 'agent'"),
        (b'gate = ["agent"]', "gate: .* 'always' or 'agent'"),
        (b"gate = false", "gate: .* 'always' or 'agent'"),
        (b"\ngate = agent", "not valid TOML.*line 2"),
        (b'record_turns = "no"', "record_turns: .* boolean"),
        (b"history_days = 0", "history_days: .* greater than or equal to 1"),
        (b"history_mib = 1.5", "history_mib: .* integer"),
        (b'notify_command = "say hello"', "notify_command: .* list"),
        (b"notify_after_seconds = -1", "notify_after_seconds: .* greater than or equal to 0"),
        (b'version = "1"', "version: .* integer"),
        (b"version = true", "version: .* integer"),
        (b"version = 0", "version: .* greater than or equal to 1"),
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

    with pytest.raises(config.ConfigError, match=r"skip(: .* list|.0: .* string)"):
        config.load(path)
