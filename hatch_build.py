"""Leaves pyghostty out where it has no wheel. No marker can tell musl from glibc."""

import re
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags

_WHEELS = re.compile(r"(manylinux_2_27|macosx_13_0)_(x86_64|aarch64|arm64)")


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        has_wheel = any(map(_WHEELS.fullmatch, tags.platform_tags()))
        for_sessions = self.config["for-sessions"] if has_wheel else []
        metadata["dependencies"] = [*self.config["dependencies"], *for_sessions]
