import json


def edit(path, old="hello", new="welcome"):
    return {"file_path": str(path), "old_string": old, "new_string": new, "replace_all": False}


def reply(call, text):
    """The lines of a transcript in which the model says this and then makes a call."""
    blocks = [{"type": "text", "text": text}, {"type": "tool_use", "id": call}]
    messages = [{"id": f"before {call}", "content": [block]} for block in blocks]
    return "".join(json.dumps({"type": "assistant", "message": each}) + "\n" for each in messages)


def said(hook):
    """The fields of a Claude Code hook's answer."""
    return hook.answer().get("hookSpecificOutput", {})


def denial(hook):
    fields = said(hook)
    if "decision" in fields:
        assert fields["decision"]["behavior"] == "deny"
        return fields["decision"]["message"]
    assert fields["permissionDecision"] == "deny"
    return fields["permissionDecisionReason"]
