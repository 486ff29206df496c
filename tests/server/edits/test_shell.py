"""Results are written as words: +created, ~modified and -deleted."""

import shlex
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.edits.shell import effects_of
from server.edits.shell.effects import MAX_PATHS, MAX_SECONDS

SIGNS = {"bash_created": "+", "bash_modified": "~", "deleted": "-"}
FILES = ["a.txt", "b.txt", ".hidden.txt", "my notes.md", "sub/c.txt", "sub/[id].js"]


@pytest.fixture
def folder(scratch, monkeypatch):
    monkeypatch.setenv("HOME", str(scratch.home))
    for name in FILES:
        scratch.file(name, f"old {name}\n")
    return scratch.workspace


def found(command, folder, powershell=False):
    statuses = effects_of(command, folder, powershell=powershell).statuses
    return {SIGNS[s] + str(path).removeprefix(f"{folder}/") for path, s in statuses.items()}


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "echo x > a.txt; echo y >> new 2> errors; echo z &> both; echo >| forced; > empty",
        "echo x >/dev/null 2>&1; echo y >&2; echo z 2>&- >/dev/stderr; cat < a.txt >& log",
        """echo "> no" '> no' \\> no # > no\n[[ a > b ]]; echo $((1 > 2)) $((1 << 2))\nrm a.txt""",
        """rm "my notes.md"; echo > 'x y'; echo > p\\ q; echo > "r"'s't; echo > $'u\\tv'""",
        "echo > 'é 😀.txt'; echo > \"a\\$b\"; echo > '*'; echo > '~'; echo > {1..😀}",
        "rm a.\\\ntxt \\\n  b.txt",
        "rm a.txt 2>/dev/null b.txt",
        "cat > new <<'EOF'\nrm a.txt > no\nEOF\nrm b.txt",
        "cat <<EOF > new\nit's > no\nEOF\ncat <<-'E F' >> a.txt\n\trm b.txt\n\tE F\n",
        "cat <<EOF 2> errors | tee one two\nrm a.txt\nEOF\necho > three",
        "cat <<EOF > one; rm b.txt\nrm a.txt\nEOF\ncat <<EOF >two && cd sub\nrm c.txt\nEOF\n>three",
        "cat <<A > one; cat <<B > two\nrm a.txt\nA\nrm b.txt\nB\necho > three",
        "cat > one <<A\ncat <<B\nA\nrm a.txt",
        "echo '<<A'\nrm a.txt # <<B\nrm b.txt",
        'echo "$(cat <<\'EOF\'\nit\'s "rm a.txt"\nEOF\n)" > message',
        "bash <<'EOF'\ncd sub\nrm c.txt\nEOF\nsh <<< 'rm a.txt'",
        "echo x | tee -a a.txt new | cat > last",
        "echo x | tee >(cat > inner) | cat; wait; echo $(rm a.txt) `rm b.txt`",
        "cp a.txt b.txt; cp -p a.txt new; cp a.txt b.txt sub; cp -t sub 'my notes.md'",
        "mv a.txt b.txt; mv sub/c.txt .; mv -- 'my notes.md' -x",
        "mkdir -p x/y && cp a.txt x/y && cd x && mv ../b.txt y/",
        "rm a.txt; echo new > a.txt; echo new > b.txt; rm -f b.txt",
        "rm sub; rm *.txt sub/[id].js",
        "rm */*.txt [ab].tx?; rm -f *.none",
        "echo > new.log; cp *.log sub",
        "cp a.txt{,.bak}; touch {x,y{1,2}}.c n{08..10}",
        "sed -i.bak -e s/old/new/ a.txt; sed -Ei.old 's/o+/x/' b.txt; sed s/a/b/ sub/c.txt",
        "perl -pi -e 's/old/new/' a.txt; perl -0pi.bak -e s/o/x/ b.txt; perl -Mstrict -e 1 no",
        "cd sub && echo > one && cd .. && echo > two; cd sub; cd - > /dev/null; echo > three",
        "(cd sub; rm c.txt); rm a.txt; cd sub | cat; rm b.txt; cd sub & wait; echo > new",
        "{ cd sub; echo; } > outer; echo > inner; cd .. > moved",
        "pushd sub && rm c.txt && popd && rm a.txt",
        """bash -ec 'cd sub; sh -c "rm c.txt"'; rm a.txt; eval 'rm b.txt'""",
        "A=1 env -u B C=$RANDOM nice -n 1 timeout 20 /bin/rm a.txt; command -v rm b.txt",
        "\\rm a.txt; exec rm b.txt",
        'f="my notes.md"; d=sub; rm "$f" ${d}/c.txt "$PWD/a.txt"; f=b.txt true; echo > "$f.2"',
        'for f in *.txt; do cp "$f" "$f.bak"; done; if true; then rm a.txt; fi',
        "never() { rm a.txt; }; case x in x) rm b.txt;; esac",
    ],
)
def test_it_names_what_bash_really_touches(scratch, folder, command):
    before = contents(folder)
    predicted = found(command, folder)
    assert contents(folder) == before

    subprocess.run(["bash", "-c", command], cwd=folder, env=scratch.env, capture_output=True)

    after = contents(folder)
    real = {f"-{name}" for name in before.keys() - after.keys()}
    real |= {"+~"[n in before] + n for n, text in after.items() if text != before.get(n)}
    assert predicted == real != set()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sudo -u root tee a.txt; env -C sub rm c.txt; rm b.txt", "~a.txt -sub/c.txt -b.txt"),
        ("sed -i '' s/a/b/ a.txt; sed -i .bak s/a/b/ b.txt", "~a.txt ~b.txt +b.txt.bak"),
        ('sed -n -i "s/$A/b/" a.txt; sed --in-place -f script b.txt', "~a.txt ~b.txt"),
        ("ruby -ryaml -pi -e 'x' a.txt; ruby -i fix.rb b.txt; ruby run.rb -i no", "~a.txt ~b.txt"),
        ("gawk -i inplace -v a=1 '{print > \"no\"}' b=2 a.txt; gawk -i lib 1 b.txt", "~a.txt"),
        ('rm $A "$(pwd)/b.txt" ${B:-x} ~nobody/x a.txt > $LOG', "-a.txt"),
        ('cp "$A" a.txt; cp "$A" sub; mv b.txt "$B"', "~a.txt -b.txt"),
        ('f=a.txt; read f; rm "$f"; g=a.txt; g=$(x); rm "$g"; h=a; h+=b; rm $h', ""),
        ('cd "$A"; rm a.txt; cd sub; rm c.txt', ""),
        ("rm -r sub; cp -r sub/. other", "-sub +other"),
        ("mv sub moved; cp a.txt moved", "-sub +moved +moved/a.txt"),
        ("echo > new; rm new", "-new"),
        ("pwsh -NoProfile -Command 'Remove-Item a.txt'", "-a.txt"),
        ("rm a.txt; echo 'never closed > no", "-a.txt"),
        (f"rm {'x' * 300}/* {'y' * 5000} 'a\0b' a.txt", "-a.txt"),
    ],
)
def test_bash(folder, command, expected):
    assert found(command, folder) == set(shlex.split(expected))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("Set-Content -Path a.txt -Value 'x > no'; set-content new 1", "~a.txt +new"),
        ("Set-Content -Value x -NoNewline a.txt; Add-Content -Pa:b.txt x", "~a.txt ~b.txt"),
        ("'x' | Out-File -Encoding utf8 'my notes.md' -Append", "'~my notes.md'"),
        ("@'\nrm a.txt\n'@ | Out-File -FilePath \"it's `$1\"", '"+it\'s $1"'),
        ("Set-Content -Value @'\nit's\n'@ -Path a.txt", "~a.txt"),
        ("Set-Content -Value (Get-Content a.txt -Raw) -Path b.txt", "~b.txt"),
        ("echo x > a.txt 2>&1; echo y >new 2>$null; 'z' >> 'b.txt'", "~a.txt +new ~b.txt"),
        ("Remove-Item a.txt, .\\sub\\c.txt -Force -ErrorAction Stop", "-a.txt -sub/c.txt"),
        ("del @('a.txt','b.txt'); ri -Recurse sub", "-a.txt -b.txt -sub"),
        ("Remove-Item *.txt -Confirm:$false", "-a.txt -b.txt"),
        ("Remove-Item -LiteralPath 'sub/[id].js'", "-sub/[id].js"),
        ("rm a.txt -WhatIf; rm * -Include *.log; rm Env:A; rm $A; rm (Join-Path a b)", ""),
        ("Copy-Item a.txt sub; cp -Destination b.txt a.txt", "+sub/a.txt ~b.txt"),
        ("Move-Item -Path a.txt `\n  -Destination new", "-a.txt +new"),
        ("Rename-Item sub/c.txt d.txt", "-sub/c.txt +sub/d.txt"),
        ("ni -ItemType Directory x; mv a.txt x; New-Item x -Name y", "-a.txt +x/a.txt +x/y"),
        ("Set-Location sub; rm c.txt; cd ..; rm a.txt", "-sub/c.txt -a.txt"),
        ("Push-Location sub && rm ..\\b.txt; Pop-Location; & 'rm' a.txt", "-a.txt -b.txt"),
        ('$d = "sub"; rm $d/c.txt, "$PWD\\a.txt"; rm $d.Length; rm $e/b.txt', "-sub/c.txt -a.txt"),
        ("if (1) { rm a.txt }; function never { rm b.txt } # rm sub", "-a.txt"),
        ("git checkout -- x; sed -i s/a/b/ a.txt; bash -c 'rm b.txt'", "~a.txt -b.txt"),
    ],
)
def test_powershell(folder, command, expected):
    assert found(command, folder, powershell=True) == set(shlex.split(expected))


@pytest.mark.parametrize("powershell", [False, True])
def test_paths_are_real_and_absolute(scratch, folder, powershell):
    (folder / "link").symlink_to("a.txt")
    (folder / "door").symlink_to("sub")
    command = 'echo x > link; rm link; rm door/c.txt; echo x > ~/one; echo x > "$HOME/two"'

    assert effects_of(command, folder, powershell=powershell).statuses == {
        folder / "a.txt": "bash_modified",
        folder / "link": "deleted",
        folder / "sub/c.txt": "deleted",
        scratch.home / "one": "bash_created",
        scratch.home / "two": "bash_created",
    }


def test_a_huge_heredoc_and_a_long_chain_are_read_to_the_end(folder):
    heredoc = "cat > new <<'EOF'\n" + "rm a.txt; it's $(text)\n" * 50_000 + "EOF\nrm b.txt"

    assert found(heredoc, folder) == {"+new", "-b.txt"}
    assert found("true && " * 2000 + "rm a.txt", folder) == {"-a.txt"}


def test_commands_are_still_read_after_many_bars(folder):
    rest = "rm a.txt || echo >| new |& tee 'c|d'"

    assert found("true | " * 1000 + rest, folder) == {"-a.txt", "+new", "+c|d"}


@pytest.mark.parametrize(
    ("start", "unit", "powershell"),
    [("a={}; echo ", "$a", False), ("$a='{}'; echo ", "$a", True), ("echo ", "{1..999}", False)],
)
def test_expansion_is_limited(folder, monkeypatch, start, unit, powershell):
    monkeypatch.setattr("server.edits.shell.effects.MAX_BYTES", 100_000)
    command = "rm a.txt; " + start.format("x" * 4000) + unit * 100 + "; rm b.txt"

    assert found(command, folder, powershell) == {"-a.txt"}


def test_the_number_of_paths_is_limited(folder):
    assert len(found("touch {1..999999999}", folder)) == MAX_PATHS


HUGE = {
    "subshells": "(" * 100_000 + "rm a" + ")" * 100_000,
    "substitutions": "echo " + '"$(echo ' * 20_000,
    "blocks": "if (1) {" * 50_000,
    "evals": "eval " * 20_000 + "rm a",
    "endless": "a='eval $a'; eval $a",
    "braces": "touch " + "{a,b}" * 500,
    "doubling": "a=xx; " + "a=$a$a; " * 200 + "rm $a",
    "loops": "for a in {1..999}; do " * 5 + "rm a" + "; done" * 5,
    "words": "rm " + "a " * 2_000_000,
    "flags": "rm -" + "f" * 5_000_000,
    "heredocs": "cat " + "<<A " * 5000 + "\n" + "A\n" * 5000,
    "delimiter": "cat <<" + "A" * 100_000 + "\nx\n",
    "pipeline": "a|" * 200_000,
    "quotes": "echo " + "'\"`" * 300_000,
}


@pytest.mark.parametrize("powershell", [False, True])
@pytest.mark.parametrize("name", HUGE)
def test_the_time_is_limited(folder, name, powershell, monkeypatch):
    monkeypatch.setattr("server.edits.shell.effects.MAX_SECONDS", 0.05)
    start = time.thread_time()

    assert len(effects_of(HUGE[name], folder, powershell=powershell).statuses) <= MAX_PATHS
    assert time.thread_time() - start < 4 * MAX_SECONDS


PIECES = [
    *("rm ", "cp ", "mv ", "cd ", "sed -i ", "bash -c ", "eval ", "for a in ", "; do ", "; done"),
    *("ni ", "-Name ", "-Path ", "a.txt", "sub", "..", "<<E", "E"),
    *" \n\t'\"`\\$(){}[]<>|&;*?~,=@#-/\0é\U0010ffff\ud800",
    *[" "] * 12,
]


@settings(max_examples=1000)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=25), powershell=st.booleans())
def test_any_text_gives_absolute_paths(folder, pieces, powershell):
    assert all(
        p.is_absolute() for p in effects_of("".join(pieces), folder, powershell=powershell).statuses
    )


@pytest.mark.parametrize(
    ("command", "detaches"),
    [
        ("serve &", True),
        ("cd web && nohup serve > log 2>&1 & sleep 1", True),
        ("(serve &)", True),
        ("bash -c 'serve &'", True),
        ("setsid -f serve", True),
        ("make && test 2>&1 |& tail", False),
        ("git commit -m 'Use nohup for Q & A'", False),
        ("echo $((a & b))", False),
        ("python - <<E\nprint(a & b)\nE", False),
    ],
)
def test_only_the_shells_own_ampersand_leaves_a_program_running(tmp_path, command, detaches):
    assert effects_of(command, tmp_path, powershell=False).detaches == detaches
