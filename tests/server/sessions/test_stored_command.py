"""What is stored of a command: its settings, and no prompt or secret."""

import shlex

import pytest

from server.agents import INTEGRATIONS
from server.sessions import stored_command

ENVIRONMENT = {"MY_TOKEN": "opensesame", "SSH_AUTH_SOCK": "/run/agent", "USE_KEY": "true"}


@pytest.mark.parametrize(
    ("typed", "resumed", "left_out"),
    [
        ("claude --model opus 'fix it' --verbose", "--model opus --verbose --resume ID", ""),
        ("claude --verbose fix", "--verbose --resume ID", ""),
        ("claude -p --output-format json fix", "--resume ID", ""),
        ("claude -r OLD fix --fork-session -w tree", "--resume ID", ""),
        ("claude --add-dir a b -- --fix it", "--add-dir a b --resume ID", ""),
        ("claude --system-prompt '- be brief'", "--system-prompt '- be brief' --resume ID", ""),
        ("claude --new=1 --newer fix --newest", "--new=1 --newest --resume ID", "--newer"),
        ("""claude --settings '{"env":{"A_API_KEY":"x"}}'""", "--resume ID", "--settings"),
        ("claude --append-system-prompt 'say opensesame'", "--resume ID", "--append-system-prompt"),
        ("codex -mgpt -c a=true fix", "-mgpt -c a=true resume ID", ""),
        ("codex exec --json -s read-only fix", "-s read-only resume ID", ""),
        ("codex resume OLD fix -c p.bearer_token=x", "resume ID", "-c"),
        ("codex -c model_max_output_tokens=9", "-c model_max_output_tokens=9 resume ID", ""),
        ("copilot --yolo -i fix --deny-tool a b", "--yolo --deny-tool a b --resume=ID", ""),
        ("copilot --resume=OLD --prompt=fix", "--resume=ID", ""),
        ("gemini -y fix it -m pro", "-y -m pro --resume ID", ""),
        ("gemini -i '-x is broken'", "--resume ID", ""),
        ("opencode --prompt fix -s OLD --auto", "--auto --session ID", ""),
        ("opencode run -m a/b fix it", "-m a/b --session ID", ""),
    ],
)
def test_an_agent_keeps_its_settings_and_nothing_else(typed, resumed, left_out):
    name, *arguments = shlex.split(typed)
    agent = INTEGRATIONS[name].resuming

    reduced = stored_command.of_agent(arguments, ENVIRONMENT, agent)
    first = stored_command.on_conversation(reduced.words, agent, "FIRST")

    assert stored_command.on_conversation(first, agent, "ID") == shlex.split(resumed)
    assert reduced.left_out == left_out.split()
    assert "fix" not in " ".join(reduced.words)


@pytest.mark.parametrize(
    ("typed", "stored", "left_out"),
    [
        ("git log --author=me /run/agent", "git log --author=me /run/agent", ""),
        ("env A=1 OPENAI_API_KEY=x aider", "env A=1 aider", "OPENAI_API_KEY"),
        ("aider --api-key x --yes", "aider --api-key [secret] --yes", ""),
        ("psql postgres://me:hunter2@db", "psql [secret]", ""),
        ("curl -H 'Authorization: Basic x' -uopensesame", "curl -H [secret] [secret]", ""),
    ],
)
def test_any_other_command_loses_only_its_secrets(typed, stored, left_out):
    reduced = stored_command.of_program(shlex.split(typed), ENVIRONMENT)

    assert reduced == (shlex.split(stored), left_out.split())
