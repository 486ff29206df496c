def edit(path, old="hello", new="welcome"):
    return {"file_path": str(path), "old_string": old, "new_string": new, "replace_all": False}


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
