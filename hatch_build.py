"""The steps of a build that no setting can express."""

import re
import runpy
import shutil
import subprocess
import tempfile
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


class Additions(BuildHookInterface[Any]):
    """Adds the files that a checkout lacks: its commit, and to a wheel the web page."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads its commit from the checkout, which moves on.
        if version != "editable":
            self._add_commit(build_data)
        if self.target_name == "wheel":
            self._add_page(build_data)

    def _add_commit(self, build_data: dict[str, Any]) -> None:
        names = runpy.run_path(str(Path(self.root, "server/version.py")))
        # It is removed when the build ends, and this object with it.
        self._folder = tempfile.TemporaryDirectory()
        (file := Path(self._folder.name, "commit")).write_text(names["COMMIT"])
        build_data["force_include"][str(file)] = f"server/{names['COMMIT_FILE']}"

    def _add_page(self, build_data: dict[str, Any]) -> None:
        """Everything else works without the page, so a failure only warns."""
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
