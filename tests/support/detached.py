"""The daemon that `run` starts, which is no child of the test's."""

import json
from contextlib import suppress

import psutil

from tests.support.waiting import until


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(processes):
    """Kill these processes and wait for their end, so that none writes to a removed folder."""
    for process in processes:
        try:
            process.kill()
        except psutil.NoSuchProcess:
            continue
    until(lambda: not any(map(is_alive, processes)))


def daemon_process(scratch):
    """The daemon of this scratch home, or None."""
    record = scratch.state / "daemon.json"
    pid = json.loads(record.read_text())["pid"] if record.exists() else 0
    return psutil.Process(pid) if pid and psutil.pid_exists(pid) else None


def stop_daemon(scratch):
    if (process := daemon_process(scratch)) and is_alive(process):
        process.terminate()
        until(lambda: not is_alive(process))


def stop_background_daemons(scratch):
    """End those that a command or a hook has started in this scratch home, and no others."""
    if not (scratch.state / "daemon.stderr").exists():
        return
    for process in psutil.process_iter(["cmdline", "environ"]):
        is_ours = (process.info["environ"] or {}).get("HOME") == str(scratch.home)
        if is_ours and {"serve", "--quiet"} <= {*(process.info["cmdline"] or ())}:
            kill([process])


def holders(scratch):
    """The holders of this scratch home. Each has the path of its socket as an argument."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if any(
            word.startswith(f"{scratch.root}/") and "/holders/" in word
            for word in process.info["cmdline"] or ()
        )
    ]


def end_holders(scratch):
    """Kill this scratch home's holders, and their programs."""
    if (scratch.state / "holders").exists() or (scratch.state / "holders.log").exists():
        for holder in holders(scratch):
            with suppress(psutil.NoSuchProcess):
                kill([holder, *holder.children(recursive=True)])
