"""What is stored of a command: its settings, and no prompt or secret."""

import os
import shlex

import pytest

from server.agents import INTEGRATIONS
from server.sessions import stored_command


@pytest.fixture
def origin(tmp_path):
    (tmp_path / "own.json").touch()
    environment = {"MY_TOKEN": "opensesame", "USE_KEY": "true", "PATH": os.defpath}
    return stored_command.Origin(str(tmp_path), environment)


@pytest.mark.parametrize(
    ("typed", "resumed", "left_out"),
    [
        ("claude --model opus 'fix it' --verbose", "--model opus --verbose --resume ID", ""),
        ("claude --verbose fix", "--verbose --resume ID", ""),
        ("claude -p --output-format json fix", "--resume ID", ""),
        ("claude -r OLD fix --fork-session -w tree", "--resume ID", ""),
        ("claude --add-dir a b -- --fix it", "--add-dir a b --resume ID", ""),
        ("claude --system-prompt '- use -pX'", "--resume ID", "--system-prompt"),
        ("claude --settings own.json", "--settings own.json --resume ID", ""),
        ("claude --new=hunter -zhunter", "--resume ID", "--new -z"),
        ("claude --new=1 --newer fix --newest", "--new=1 --newest --resume ID", "--newer"),
        ("""claude --settings '{"env":{"DB":"x"}}'""", "--resume ID", "--settings"),
        ("claude --allowedTools 'Bash(x opensesame)'", "--resume ID", "--allowedTools"),
        ("codex -mgpt -cmodel=o3 fix", "-mgpt -cmodel=o3 resume ID", ""),
        ("codex -c mcp_servers.db.args=[-pX]", "resume ID", "-c"),
        ("codex exec --json -s read-only fix", "-s read-only resume ID", ""),
        ("codex resume OLD fix -c p.bearer_token=x", "resume ID", "-c"),
        ("codex -c model_max_output_tokens=9", "-c model_max_output_tokens=9 resume ID", ""),
        ("copilot --yolo -i fix --deny-tool a b", "--yolo --deny-tool a b --resume=ID", ""),
        ("pi --api-key hunter2 -e builtin:mcp", "-e builtin:mcp --session ID", "--api-key"),
        ("pi -ne -xt write -c @a.txt fix", "-ne -xt write --session ID", ""),
        ("copilot --resume=OLD --prompt=fix", "--resume=ID", ""),
        ("gemini -y fix it -m pro", "-y -m pro --resume ID", ""),
        ("gemini -i '-x is broken'", "--resume ID", ""),
        ("opencode --prompt fix -s OLD --auto", "--auto --session ID", ""),
        ("opencode run -m a/b fix it", "-m a/b --session ID", ""),
    ],
)
def test_an_agent_keeps_its_settings_and_nothing_else(origin, typed, resumed, left_out):
    name, *arguments = shlex.split(typed)
    agent = INTEGRATIONS[name].resuming

    reduced = stored_command.of_agent(arguments, origin, agent)
    first = stored_command.on_conversation(reduced.words, agent, "FIRST")

    assert stored_command.on_conversation(first, agent, "ID") == shlex.split(resumed)
    assert reduced.left_out == left_out.split()
    assert "fix" not in " ".join(reduced.words)


@pytest.mark.parametrize(
    ("typed", "stored", "left_out"),
    [
        ("npm run dev -- --open -c own.json", "npm run dev -- --open -c own.json", ""),
        ("env A=1 B=own.json DB=x cat", "env A=1 B=own.json cat", "DB"),
        ("mysql -pX", "mysql ?", ""),
        ("redis-cli -a swordfish --pass=1234", "redis-cli -a ? ?", ""),
        ("psql postgres://me:hunter2@db", "psql ?", ""),
        (f"sh -c {'long' * 2000}", "sh -c ?", ""),
    ],
    ids=lambda text: text[:20],
)
def test_any_other_command_keeps_only_what_is_known_to_be_harmless(origin, typed, stored, left_out):
    reduced = stored_command.of_program(shlex.split(typed), origin)

    words = [word.replace("?", stored_command.MISSING) for word in stored.split()]
    assert reduced == (words, left_out.split())
