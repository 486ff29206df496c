"""A rewind takes a turn and all later ones back as one step, and keeps the person's own work."""

from tests.support.daemon import control
from tests.support.turns import LINES, Talker, tree, with_lines


def rewind(scratch, turn, *options):
    return scratch.cli("turn", "undo", "--from", turn["id"], "--yes", *options)


def test_it_is_one_step_that_each_model_hears_of_and_that_can_be_undone(world, scratch, talker):
    other = Talker(world, "two", "codex")
    text = scratch.file("text", LINES)
    scratch.file("first name", LINES + "renamed twice\n")
    with talker.turn("stays"):
        text.write_text(with_lines(_1="stays"))
    with talker.turn("the first to go"):
        text.write_text(with_lines(_1="stays", _8="goes"))
        (scratch.workspace / "first name").rename(scratch.workspace / "second name")
        scratch.file("new/deep/made", "made\n")
        scratch.file("passing", "here for one turn\n")
    first = talker.latest()
    text.write_text(with_lines(_1="stays", _8="goes", _15="mine, between"))
    scratch.file("second name", LINES + "renamed twice\nand edited by me\n")
    with other.turn("of another agent"):
        text.write_text(with_lines(_1="stays", _8="goes again", _15="mine, between", _22="goes"))
        (scratch.workspace / "second name").rename(scratch.workspace / "third name")
        (scratch.workspace / "passing").unlink()
    text.write_text(text.read_text() + "mine, after\n")
    before = tree(scratch.workspace)
    unreviewed = {turn["id"]: turn["unreviewed"] for turn in talker.turns()}

    done = rewind(scratch, first, "--reason", "wrong track")

    assert done.returncode == 0, done.stdout + done.stderr
    assert text.read_text() == with_lines(_1="stays", _15="mine, between") + "mine, after\n"
    assert sorted(path.name for path in scratch.workspace.iterdir()) == ["first name", "text"]
    assert (scratch.workspace / "first name").read_text().endswith("edited by me\n")
    [undo] = [turn for turn in talker.turns() if "undoes" in turn]
    left = talker.call("files", scope={"kind": "unreviewed", "folder": str(scratch.workspace)})
    assert [(file["name"], file["added"]) for file in left["files"]] == [("text", 1)]
    told, other_told = talker.prompt(), other.prompt()
    assert all(word in told for word in ("wrong track", "text is as it was", "made is removed"))
    assert "third name is first name again" in other_told
    assert "made" not in other_told
    talker.stop()
    other.stop()

    assert scratch.cli("turn", "undo", "--turn", undo["id"], "--yes").returncode == 0
    assert tree(scratch.workspace) == before
    assert {t["id"]: t["unreviewed"] for t in talker.turns() if "undoes" not in t} == unreviewed
    assert "took an undo back" in other.prompt()


def test_it_passes_over_what_is_undone_and_never_overwrites_the_persons_work(scratch, talker):
    shared, undone = scratch.file("shared", LINES), scratch.file("undone", LINES)
    with talker.turn():
        shared.write_text(with_lines(_5="the agent's"))
        undone.write_text(with_lines(_5="first"))
        made = scratch.file("made", LINES)
    first = talker.latest()
    made.write_text(LINES + "mine\n")
    shared.write_text(with_lines(_5="mine, over the agent's"))
    with talker.turn():
        undone.write_text(with_lines(_5="second"))
    talker.undo()
    with talker.turn():
        shared.write_text(with_lines(_5="mine, over the agent's", _20="later"))
        made.rename(scratch.workspace / "moved")

    done = rewind(scratch, first, "--uncertain")

    assert done.returncode == 1, done.stdout
    assert "shared" in done.stdout
    assert "mine, over the agent's" in shared.read_text()
    assert (scratch.workspace / "moved").read_text() == LINES + "mine\n"
    assert undone.read_text() == LINES


def test_it_is_refused_if_a_turn_has_come_since_its_plan(scratch, talker):
    with talker.turn():
        scratch.file("first", "1\n")
    scope = {"kind": "from", "turn": talker.latest()["id"]}
    version = talker.call("files", scope=scope)["version"]
    with talker.turn():
        scratch.file("second", "2\n")

    assert "error" in control(scratch, "turn/undo", scope=scope, version=version)
    assert len(tree(scratch.workspace)) == 2
