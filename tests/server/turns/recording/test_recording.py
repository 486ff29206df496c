import json
import os
import shutil
import stat

import pytest

from tests.support.daemon import command_with
from tests.support.turns import LINES, Talker, git, tree, with_lines


def set_config(scratch, text):
    scratch.config.parent.mkdir(parents=True, exist_ok=True)
    scratch.config.write_text(text)


def test_a_turn_is_the_difference_in_the_files_whatever_made_it(talker, scratch):
    for name in ("edit", "gone", "private", "tool", "same", "to link"):
        scratch.file(name, f"{name}\n")
    scratch.file("old", LINES)
    scratch.file("image", b"\0one")
    with talker.turn("  Tidy up\nand more"):
        talker.shell(
            "echo more >> edit; rm gone; mkdir new; mv old new/name; chmod 600 private;"
            "chmod +x tool; touch same; ln -sf edit 'to link'; printf '\\0two' > image; echo a > b"
        )

    turn, files = talker.latest(), talker.files()
    assert (turn["agent"], turn["prompt"], turn["ending"]) == ("Claude Code", "Tidy up", "stopped")
    assert turn["began"] < turn["ended"]
    assert {n: (f["status"], f.get("added"), f["remarks"]) for n, f in files.items()} == {
        "b": ("created", 1, []),
        "edit": ("modified", 1, []),
        "gone": ("deleted", 0, []),
        "image": ("modified", None, ["binary"]),
        "new/name": ("modified", 0, ["renamed from old"]),
        "private": ("modified", 0, ["mode 644 to 600"]),
        "to link": ("modified", 1, ["now a symlink"]),
        "tool": ("modified", 0, ["mode 644 to 755"]),
    }
    assert set(talker.doubts().values()) == {None}


def test_a_change_that_keeps_the_size_and_the_time_is_seen(talker, scratch):
    file = scratch.file("a", "one\n")
    os.utime(file, (1000, 1000))
    with talker.turn():
        file.write_text("two\n")
        os.utime(file, (1000, 1000))
    assert talker.statuses() == {"a": "modified"}


def test_a_turn_that_changes_nothing_leaves_the_last_one_the_latest(talker):
    with talker.turn("first"):
        talker.shell("echo a > a")
    with talker.turn("only a question"):
        talker.shell("echo b > b; rm b")
    assert [turn["prompt"] for turn in talker.turns()] == ["first"]


def test_the_users_repository_is_untouched_and_its_conversions_do_not_apply(talker, scratch):
    git(scratch, "init")
    scratch.file(".gitattributes", "* text=auto eol=lf ident filter=shout\n*.txt -diff\n")
    git(scratch, "config", "--global", "core.autocrlf", "true")
    git(scratch, "config", "--global", "filter.shout.clean", "tr a-z A-Z")
    scratch.file("a.txt", "one\r\n$Id: kept $\r\n")
    git(scratch, "add", "-A")
    before = tree(scratch.workspace)
    with talker.turn():
        talker.shell("printf 'one\\n' > a.txt")

    assert talker.files()["a.txt"]["removed"] == 2
    talker.undo()
    assert tree(scratch.workspace) == before


def test_only_this_user_can_read_the_history(talker, scratch):
    with talker.turn():
        talker.shell("echo secret > a")
    kept = [scratch.state / "turns", *(scratch.state / "turns").rglob("*")]
    assert len(kept) > 10
    assert [path for path in kept if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_what_git_ignores_is_skipped_but_not_what_it_tracks(talker, scratch):
    git(scratch, "init")
    scratch.file(".gitignore", b"\xef\xbb\xbf*.log\r\nbuild/\r\n")
    scratch.file(".git/info/exclude", "local")
    scratch.folder("home/.config/git").joinpath("ignore").write_text("*.swp\n")
    git(scratch, "add", "--force", scratch.file("tracked.log", "one\n"))
    scratch.file("sub/keep", "")
    talker.folder = scratch.workspace / "sub"
    with talker.turn():
        talker.shell("mkdir build; touch a.log build/b local c.swp d; echo two > ../tracked.log")
    assert talker.statuses() == {"sub/d": "created", "tracked.log": "modified"}


def test_a_file_that_stops_or_starts_being_ignored_is_neither_created_nor_deleted(talker, scratch):
    scratch.file(".gitignore", ".env\nbuild/\n*.log\n")
    for name in (".env", "build/deep/out", "logs/a.log", "notes", "nested/own"):
        scratch.file(name, "there\n")
    git(scratch, "init", "nested")
    with talker.turn():
        talker.shell("echo notes > .gitignore; rm -rf nested/.git; echo new > logs/README")
    assert talker.statuses() == {".gitignore": "modified", "logs/README": "created"}

    with talker.turn():
        talker.shell("echo more >> notes; echo more >> .env")
    assert talker.statuses() == {".env": "modified"}


@pytest.mark.parametrize("ending", ["prompt", "look", "exit"])
def test_an_interrupted_turn_doubts_what_came_after_its_last_tool(talker, scratch, ending):
    talker.prompt("first")
    talker.shell("echo a > early")
    scratch.file("late", "b\n")
    if ending == "prompt":
        talker.prompt("second")
        scratch.file("next turn", "c\n")
    elif ending == "exit":
        talker.start("SessionEnd").answer()

    first = talker.turns()[-1]
    assert (first["prompt"], first["ending"]) == ("first", "interrupted")
    late = "it changed after the turn's last tool event"
    assert talker.doubts(first) == {"early": None, "late": late}


def test_a_turn_that_was_looked_at_goes_on_if_its_agent_does(talker, scratch):
    talker.prompt()
    talker.shell("echo a > kept; echo b > undone")
    seen = talker.latest()
    talker.call("keep", turn=seen["id"], paths=[str(scratch.workspace / "kept")])
    talker.undo(paths=[str(scratch.workspace / "undone")])
    talker.shell("echo c > later")
    talker.stop()

    assert (talker.latest()["id"], talker.latest()["ending"]) == (seen["id"], "stopped")
    assert {n: f.get("review") for n, f in talker.files().items()} == {
        "kept": "kept",
        "later": None,
    }
    assert "undone is removed" in talker.prompt()


def test_what_follows_a_look_at_an_interrupted_turn_is_not_the_agents(talker, scratch):
    talker.prompt()
    talker.shell("echo a > a")
    talker.turns()
    scratch.file("mine", "by hand\n")
    talker.prompt()
    assert talker.statuses() == {"a": "created"}


def test_a_command_that_was_still_running_at_a_look_is_followed_further(talker, scratch):
    talker.prompt()
    talker.start("PreToolUse", tool_name="Bash", tool_input={"command": "sh script"}).answer()
    for name in "ab":
        scratch.file(name, "")
        assert name in talker.files()
    scratch.file("c", "")
    talker.prompt()
    assert [bool(doubt) for doubt in talker.doubts().values()] == [True] * 3


def test_an_ignored_file_that_was_moved_into_sight_is_uncertain(talker, scratch):
    scratch.file(".gitignore", ".env\n")
    for name in (".env", "old"):
        os.utime(scratch.file(name, f"{name}\n"), (1000, 1000))
    with talker.turn():
        talker.shell("mv .env env.old; mv old new; echo other > old")
    assert [name for name, doubt in talker.doubts().items() if doubt] == ["env.old"]


def test_an_idle_turn_takes_no_file_that_it_named_long_before(world, talker, scratch):
    talker.prompt()
    talker.shell("echo one > a")
    with Talker(world, "two").turn("second"):
        scratch.file("a", "by a script\n")
    (second,) = [turn for turn in talker.turns() if turn["prompt"] == "second"]
    assert talker.doubts(second) == {"a": "another Claude Code was at work at the same time"}


def test_a_tool_with_no_prompt_before_it_begins_a_turn(talker):
    talker.shell("echo a > a")
    talker.stop()
    assert talker.statuses() == {"a": "created"}


def test_overlapping_turns_give_a_file_to_the_one_that_named_it(world, talker, scratch):
    other = Talker(world, "two", "codex")
    scratch.file("shared", LINES)
    scratch.file("script", "echo x > unnamed\n")
    talker.prompt()
    scratch.file("before the other", "")
    scratch.file("shared", with_lines(_2="first"))
    other.prompt()
    talker.shell("echo a > claudes; echo a >> both")
    other.shell("echo b > codexs; echo b >> both; sed -i s/line.20/second/ shared; sh script")
    other.stop()
    scratch.file("after the other", "")
    talker.stop()

    claude, codex = talker.turns()
    doubt = "{} was at work at the same time".format
    assert talker.doubts(claude) == {
        **dict.fromkeys(["claudes", "before the other", "after the other", "shared"]),
        **dict.fromkeys(["both", "unnamed"], doubt("Codex")),
    }
    assert talker.doubts(codex) == {
        **dict.fromkeys(["codexs", "shared"]),
        **dict.fromkeys(["both", "unnamed"], doubt("Claude Code")),
    }
    talker.undo(claude["id"])
    assert (scratch.workspace / "shared").read_text() == with_lines(_20="second")
    assert (scratch.workspace / "unnamed").exists()
    talker.undo(claude["id"], uncertain=True)
    assert not (scratch.workspace / "unnamed").exists()


def test_a_turn_in_an_inner_folder_casts_doubt_only_there(world, talker, scratch):
    inner = Talker(world, "two", folder=scratch.folder("project/inner"))
    with talker.turn(), inner.turn():
        scratch.file("inner/a", "")
        scratch.file("b", "")
    assert [bool(doubt) for doubt in talker.doubts().values()] == [False, True]
    assert [bool(doubt) for doubt in inner.doubts().values()] == [True]


def test_history_an_open_turn_and_indicators_survive_a_crash(world, daemon, talker, scratch):
    with talker.turn("first"):
        talker.shell("echo a > a; echo b > b")
    talker.undo(paths=[str(scratch.workspace / "b")])
    other = Talker(world, "two")
    other.prompt("second")
    daemon.stop(9)
    scratch.file("c", "while it was down\n")
    restarted = world.daemon()

    assert restarted.status()["changes"] == {str(scratch.workspace / "a"): "created"}
    other.stop()
    assert talker.doubts() == {"c": "it changed while the daemon was not running"}
    assert "b is removed" in talker.prompt()


def test_a_later_format_is_left_alone_and_a_damaged_turn_costs_no_other(
    world, daemon, talker, scratch
):
    for name in "ab":
        with talker.turn(name):
            scratch.file(name, "")
    newest = talker.latest()["id"]
    daemon.stop()
    (file,) = scratch.state.glob(f"turns/*/turns/{newest}.json")
    fields = json.loads(file.read_text())
    assert fields["version"] == 2

    file.write_text("{")
    daemon = world.daemon()
    assert [turn["prompt"] for turn in talker.turns()] == ["a"]
    daemon.stop()
    file.write_text(json.dumps({**fields, "version": 3}))
    before = tree(scratch.state / "turns")
    world.daemon()
    with talker.turn():
        scratch.file("c", "")
    assert "has version 3; upgrade code-preview" in scratch.cli("turn", "list").stderr
    assert tree(scratch.state / "turns") == before


def stored_bytes(scratch):
    return sum(file.stat().st_size for file in scratch.state.glob("turns/*/git/objects/*/*"))


def test_recording_can_be_turned_off(talker, scratch):
    set_config(scratch, "record_turns = false\n")
    with talker.turn():
        talker.shell("echo a > a")
    assert not (scratch.state / "turns").exists()
    assert "turned off by record_turns" in scratch.cli("turn", "list").stderr


def test_a_home_folder_is_not_recorded(world, daemon, scratch):
    talker = Talker(world, folder=scratch.home)
    with talker.turn():
        talker.shell("echo a > a")
    assert [turn["problem"] for turn in talker.turns()] == [
        f"{scratch.home} is or holds your home folder"
    ]
    assert stored_bytes(scratch) == 0


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("listing.WORKSPACE_FILES", "more than 2 files"), ("survey.WORKSPACE_BYTES", "GiB")],
)
def test_a_workspace_that_is_too_large_is_not_recorded(world, scratch, limit, cause):
    world.daemon(command=command_with(f"server.turns.store.{limit}", 2))
    talker = Talker(world)
    for name in "abc":
        scratch.file(name, name)
    with talker.turn():
        scratch.file("d", "")
    refused = scratch.cli("turn", "undo", "--yes")
    assert (refused.returncode, stored_bytes(scratch)) == (1, 0)
    assert "is unrecorded" in refused.stderr
    assert cause in refused.stderr


@pytest.mark.parametrize("edge", ["prompt", "stop"])
def test_past_the_deadline_the_turn_is_unrecorded_and_the_agent_goes_on(world, scratch, edge):
    slow, hold = scratch.folder("bin") / "git", scratch.root / "hold"
    wait = f'while [ -e "{hold}" ]; do sleep 0.05; done'
    slow.write_text(f'#!/bin/sh\n{wait}\nexec {shutil.which("git")} "$@"\n')
    slow.chmod(0o755)
    command = command_with("server.turns.recording.deadlines.DEADLINE_SECONDS", 3)
    world.daemon(command=command, env={"PATH": f"{slow.parent}:{os.defpath}"})
    talker = Talker(world)
    if edge == "stop":
        talker.prompt()
    hold.touch()
    getattr(talker, edge)()
    scratch.file("a", "")

    assert [turn["problem"] for turn in talker.turns()] == ["its snapshot took over 3 seconds"]
    hold.unlink()
    with talker.turn():
        scratch.file("b", "")
    assert [turn["ending"] for turn in talker.turns()] == ["stopped", "unrecorded"]
    assert talker.statuses() == {"b": "created"}


def test_without_git_the_agent_goes_on_and_the_cause_is_kept(world, scratch):
    world.daemon(env={"PATH": scratch.folder("empty")})
    talker = Talker(world)
    with talker.turn():
        talker.shell("echo a > a")
    assert [turn["problem"] for turn in talker.turns()] == ["git is not on the daemon's PATH"]


def test_a_history_inside_the_workspace_does_not_record_itself(world, scratch):
    scratch.env["XDG_STATE_HOME"] = str(scratch.workspace / "a [state]")
    scratch.state = scratch.workspace / "a [state]/code-preview"
    world.daemon()
    talker = Talker(world)
    with talker.turn():
        scratch.file("a", "")
    assert talker.statuses() == {"a": "created"}
