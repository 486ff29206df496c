import time

PATIENCE = 20


def until(condition, explain=None, timeout=PATIENCE):
    """Return the first true value of `condition`. `explain` gives context for a failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Gave up waiting. {explain() if explain else ''}")
        time.sleep(0.01)
    return value
