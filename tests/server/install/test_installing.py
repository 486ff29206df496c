import json
import resource
import stat
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.agents import INTEGRATIONS
from server.config import ConfigError
from server.install import jsonc
from server.install.installing import install, is_installed, uninstall
from server.install.wiring import SIGNATURE, Entry, OwnFile, Setting, Wiring

OURS = {"matcher": "Edit", "hooks": [{"command": f"python '/a b/{SIGNATURE}' new"}]}
OLDER = {"hooks": [{"command": f"python /old/{SIGNATURE}"}]}
LENIENT = jsonc.Grammar(comments=True, trailing_commas=True, bom=True)
THEIRS = {"hooks": [{"command": "notify"}]}


@pytest.fixture(autouse=True)
def home(scratch, monkeypatch):
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def file(scratch):
    return scratch.workspace / ".agent/settings.json"


@pytest.fixture
def wiring(file):
    return Wiring(
        [Entry(file, ("hooks", event), OURS) for event in ("Pre", "Post")], grammar=LENIENT
    )


def read(file):
    return jsonc.parse(file.read_bytes().decode()).value


def round_trip(file, wiring):
    original = file.read_bytes()
    assert not is_installed(wiring)
    assert install(wiring) == [f"Updated {file}"]
    assert [read(file)["hooks"][event][-1] for event in ("Pre", "Post")] == [OURS, OURS]
    assert (install(wiring), is_installed(wiring)) == ([], True)
    assert uninstall(wiring) == [f"Updated {file}"]
    assert (file.read_bytes(), uninstall(wiring)) == (original, [])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff",
        "// nothing yet",
        "{}",
        "{ }\n",
        "{ // nothing yet\n}",
        '{"model":"é"}',
        '\ufeff{\r\n\t"a": 1 // one  \r\n}\r\n',
        '{\n  "a": "// no comment",\n  /* last */\n}',
        '{"hooks": {}}',
        '{"hooks": {"Pre": [ ], "Post": [/* none */]}}',
        '{"hooks": 1, "hooks": {"Pre": [{"a": 1},]}}',
        f'{{"allow": ["Bash({SIGNATURE})"], "hooks": {{"Pre": [{{/* {SIGNATURE} */}}]}}}}',
    ],
)
def test_uninstalling_gives_the_original_bytes_back(scratch, file, wiring, text):
    round_trip(scratch.file(file, text), wiring)


@st.composite
def settings_files(draw):
    gaps = st.lists(st.sampled_from([" ", "\t", "\n", "\r\n", "// ], \n", "/* } */"]), max_size=2)

    def spaced(text):
        return "".join([*draw(gaps), text, *draw(gaps)])

    def container(brackets, items):
        chosen = [spaced(item) for item in draw(st.permutations(items)) if draw(st.booleans())]
        tail = "," if chosen and draw(st.booleans()) else ""
        return brackets[0] + ",".join(chosen) + spaced(tail) + brackets[1]

    events = [f'"{name}":{container("[]", ["{}", "[1]"])}' for name in ("Pre", "Post", "Stop")]
    return spaced(container("{}", ['"a": null', f'"hooks"{spaced(":")}{container("{}", events)}']))


@given(text=settings_files())
def test_any_layout_survives_the_round_trip(scratch, file, wiring, text):
    round_trip(scratch.file(file, text), wiring)


def test_entries_are_laid_out_like_their_neighbours(scratch, file):
    scratch.file(file, '{\r\n\t"a": 1 // one\r\n}\r\n')

    install(Wiring([Entry(file, ("hooks",), SIGNATURE)], grammar=LENIENT))

    lines = ["{", '\t"a": 1, // one', '\t"hooks": [', f'\t\t"{SIGNATURE}"', "\t]", "}", ""]
    assert file.read_bytes().decode() == "\r\n".join(lines)


def test_files_and_folders_that_only_we_filled_are_removed(scratch, file, wiring):
    plugin = OwnFile(file.parent / "plugins/ours.js", f"// {SIGNATURE}")
    both = Wiring([*wiring.parts, plugin])

    assert install(both) == [f"Wrote {file}", f"Wrote {plugin.file}"]
    assert json.loads(file.read_text()) == {"hooks": {"Pre": [OURS], "Post": [OURS]}}
    assert uninstall(both) == [f"Removed {file}", f"Removed {plugin.file}"]
    assert list(scratch.workspace.iterdir()) == []


def test_a_folder_that_was_there_stays(file, wiring):
    file.parent.mkdir()

    install(wiring)
    uninstall(wiring)

    assert list(file.parent.iterdir()) == []


def test_older_forms_are_replaced_in_place_or_removed(scratch, file, wiring):
    hooks = {"Pre": [OLDER, THEIRS, OLDER], "Post": [OURS, OURS], "Gone": [OLDER]}
    scratch.file(file, json.dumps({"hooks": hooks}, indent=2))
    assert not is_installed(wiring)

    install(wiring)

    wanted = {"hooks": {"Pre": [OURS, THEIRS], "Post": [OURS]}}
    assert file.read_text() == json.dumps(wanted, indent=2)


def test_what_the_person_added_since_stays(file, wiring):
    install(wiring)
    settings = read(file)
    settings["hooks"]["Pre"][0]["hooks"] += THEIRS["hooks"]
    file.write_text(json.dumps({**settings, "model": "m"}))

    uninstall(wiring)

    assert read(file) == {"hooks": {"Pre": [{"matcher": "Edit", **THEIRS}]}, "model": "m"}


def test_a_removal_never_joins_a_line_to_a_comment(scratch, file, wiring):
    scratch.file(file, f'{{"hooks": {{"Pre": [1, // mine\n{json.dumps(OURS)}, 2]}}}}')

    uninstall(wiring)

    assert read(file) == {"hooks": {"Pre": [1, 2]}}


@pytest.mark.parametrize("text", ["{}", '{"ide": {"enabled": false}}'])
def test_a_setting_is_made_and_then_left(scratch, file, wiring, text):
    scratch.file(file, text)
    both = Wiring([*wiring.parts, Setting(file, ("ide", "enabled"), True)])

    install(both)
    uninstall(both)

    assert read(file) == {"ide": {"enabled": True}}


def test_a_link_and_the_mode_are_kept(scratch, file, wiring):
    target = scratch.file(scratch.home / "dotfiles/settings.json", '{"a": 1}')
    target.chmod(0o640)
    file.parent.mkdir()
    file.symlink_to(target)

    round_trip(file, wiring)

    assert (file.readlink(), stat.S_IMODE(target.stat().st_mode)) == (target, 0o640)
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', "line 3, column 3: expected a comma or }"),
        ('\ufeff{"a": tru}', "line 1, column 7: expected a value"),
        ("{'a': 1}", "line 1, column 2: expected a key in double quotes"),
        ('{"a" 1}', "line 1, column 6: expected a colon"),
        ('{"a": "b', "line 1, column 7: unterminated string"),
        ("{} /* ", "line 1, column 4: this comment never ends"),
        ("{}\r\n{}", "line 2, column 1: expected the end of the file"),
        ("[]", "line 1, column 1: the whole file must be an object"),
        ('{"hooks": null}', "line 1, column 11: hooks must be an object"),
        ('{"hooks": {"Post": {}}}', "line 1, column 20: hooks.Post must be a list"),
        (b'{\n"a": "\xe9"}', "line 2, column 7: this is not UTF-8"),
        pytest.param("[" * 100_000, "nested past the limit", id="deep"),
    ],
)
def test_a_bad_config_is_named_and_nothing_is_installed(scratch, file, wiring, content, message):
    original = scratch.file(file, content).read_bytes()
    plugin = OwnFile(scratch.workspace / "ours.js", SIGNATURE)
    both = Wiring([plugin, *wiring.parts])

    with pytest.raises(ConfigError) as caught:
        install(both)

    assert str(caught.value).startswith(f"{file}, line ")
    assert message in str(caught.value)
    assert (file.read_bytes(), plugin.file.exists(), is_installed(both)) == (original, False, False)


def test_a_file_that_cannot_be_written_keeps_the_others_as_they_are(scratch, file, wiring):
    scratch.file(file, "{}")
    plugin = OwnFile(scratch.workspace / "plugins/ours.js", SIGNATURE * 100_000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    # As on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(ConfigError, match=r"Cannot write .*ours\.js: File too large"):
            install(Wiring([*wiring.parts, plugin]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert (file.read_text(), list(file.parent.iterdir())) == ("{}", [file])


def test_someone_elses_file_under_our_name_is_left_alone(scratch):
    wiring = Wiring([OwnFile(scratch.file("ours.js", "mine"), SIGNATURE)])

    with pytest.raises(ConfigError, match="is not code-preview's"):
        install(wiring)

    assert (uninstall(wiring), wiring.parts[0].file.read_text()) == ([], "mine")


@pytest.mark.parametrize(
    ("agent", "text", "fault"),
    [
        ("claude", '{"a": 1} // mine', "line 1, column 10: .* a comment"),
        ("claude", '{"a": [1,]}', "line 1, column 9: .* a trailing comma"),
        ("claude", '{"a": NaN}', "line 1, column 7: expected a value"),
        ("claude", '\ufeff{"a": "// \\" /* ,]"}\r\n', None),
        ("codex", "// mine\n{}", "line 1, column 1: .* a comment"),
        ("codex", "\ufeff{}", "line 1, column 1: .* a byte order mark"),
        ("gemini", '{"a": 1, /* mine */}', "line 1, column 8: .* a trailing comma"),
        ("gemini", '{"a": 1 /* mine */} // too', None),
    ],
)
def test_a_file_is_held_to_its_own_agents_grammar(scratch, agent, text, fault):
    wiring = INTEGRATIONS[agent].wiring(scratch.workspace)
    file = scratch.file(wiring.parts[0].file, text)

    with pytest.raises(ConfigError, match=fault) if fault else nullcontext():
        install(wiring)

    assert is_installed(wiring) == (file.read_bytes() != text.encode()) == (fault is None)


def test_our_entries_can_be_removed_from_a_file_that_the_agent_cannot_read(scratch):
    wiring = INTEGRATIONS["codex"].wiring(scratch.workspace)
    install(wiring)
    file = wiring.parts[0].file
    file.write_text("// mine\n" + file.read_text())

    uninstall(wiring)

    assert (file.read_text().startswith("// mine\n"), read(file)) == (True, {})
