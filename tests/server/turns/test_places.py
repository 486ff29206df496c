import pytest

from server.turns.places import Places


def test_a_name_has_as_much_of_the_path_as_tells_it_from_the_others():
    names = {"/a/x/shop": "a/x/shop", "/b/x/shop": "b/x/shop", "/y/shop": "y/shop"}
    names |= {"/shop": "/shop", "/a/blog": "blog", "/": "/"}
    assert Places().short_names(names) == names


@pytest.mark.parametrize(
    ("head", "words"),
    [
        (b"ref: refs/heads/caf\xe9\r\n", "in shop on caf?"),
        (b"ref: refs/heads/.invalid\n", "in shop"),
        (b"", "in shop"),
    ],
)
def test_an_unusual_head_costs_at_most_the_branch(scratch, head, words):
    git_folder = scratch.folder("shop/.git")
    (git_folder / "HEAD").write_bytes(head)
    assert Places().describe(git_folder.parent) == words
