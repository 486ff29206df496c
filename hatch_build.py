"""The two steps of a build that no setting can express."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags

_WHEELS = re.compile(r"(manylinux_2_27|macosx_13_0)_(x86_64|aarch64|arm64)")


class Dependencies(MetadataHookInterface):
    """Leaves pyghostty out where it has no wheel. No marker can tell musl from glibc."""

    def update(self, metadata: dict[str, Any]) -> None:
        has_wheel = any(map(_WHEELS.fullmatch, tags.platform_tags()))
        for_sessions = self.config["for-sessions"] if has_wheel else []
        metadata["dependencies"] = [*self.config["dependencies"], *for_sessions]


class Page(BuildHookInterface[Any]):
    """Bundles the web page. Everything else works without it, so a failure only warns."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not (npm := shutil.which("npm")):
            self.app.display_warning("The web page is left out: npm is not on PATH.")
            return
        try:
            for step in (["ci", "--omit=dev"], ["run", "build"]):
                subprocess.run(
                    [npm, *step], cwd=Path(self.root, "server/reviewers/web/page"), check=True
                )
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"The web page is left out: {error}")
        else:
            build_data["artifacts"].append("/server/reviewers/web/static/")
