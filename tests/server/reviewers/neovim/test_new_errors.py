import pytest

from protocol.editor import NewError
from server.reviewers.neovim.new_errors import as_reason


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ('"lost" is not defined', '"lost" is not defined'),
        ("Expected 2 arguments; 'f' can't take 3", "Expected 2 arguments; 'f' can't take 3"),
        ("""Type "Literal['a]"b', 7]" is\n  no "int\"""", 'Type "Literal[…]" is no "int"'),
        ("""Type '"hunter two"' is no 'number'.""", "Type '…' is no 'number'."),
        ("Type '482913' is no 'string'", "Type '…' is no 'string'"),
        ('use K (string constant "hunter") as int', "use K (string constant …) as int"),
        ('Cannot assign `"hunter"` to `integer`', "Cannot assign `…` to `integer`"),
    ],
)
def test_a_message_keeps_its_names_and_loses_its_values(message, told):
    reason = as_reason([NewError(line=3, message=message)], "src/app.py")
    assert reason.splitlines()[1:] == [f"line 3: {told}"]


def test_of_a_private_file_only_lines_and_codes_are_told():
    error = NewError(line=3, code="F821", message="Undefined name `hunter`", quote="KEY = hunter")
    assert as_reason([error], "secrets.py").splitlines()[1:] == ["line 3 (F821)"]
    assert "hunter" not in as_reason([error], "moved.py", "secrets.py")


def test_a_line_with_a_secret_is_not_quoted_and_a_long_list_is_cut():
    error = NewError(line=1, message="Unused", quote='password = "hunter22"')
    lines = as_reason([error] * 25, "app.py").splitlines()
    assert lines[1:] == ["line 1: Unused"] * 20 + ["and 5 more"]
