"""Logs: readable on the terminal, and JSON in a file. They hold no tokens or file contents."""

import logging
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog
from structlog.typing import Processor

_SHARED: list[Processor] = [
    structlog.stdlib.add_log_level,
    structlog.processors.TimeStamper(fmt="iso"),
    structlog.processors.format_exc_info,
]


def _rendering(handler: logging.Handler, renderer: Processor) -> logging.Handler:
    formatter = structlog.stdlib.ProcessorFormatter
    handler.setFormatter(
        formatter(
            processors=[formatter.remove_processors_meta, renderer], foreign_pre_chain=_SHARED
        )
    )
    return handler


def configure(file: Path, *, console: bool) -> None:
    rotating = RotatingFileHandler(file, maxBytes=4_000_000, backupCount=1, encoding="utf-8")
    handlers = [_rendering(rotating, structlog.processors.JSONRenderer())]
    if console:
        # repr keeps an escape sequence in an agent's path from reaching the terminal.
        readable = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            repr_native_str=True,
            exception_formatter=structlog.dev.plain_traceback,
        )
        handlers.append(_rendering(logging.StreamHandler(), readable))
    logging.basicConfig(handlers=handlers, level=logging.WARNING, force=True)
    # Libraries stay at WARNING: below it, websockets and pynvim log headers and whole messages.
    for package in ("server", "nvim_bridge"):
        logging.getLogger(package).setLevel(logging.INFO)
    structlog.configure(
        processors=[*_SHARED, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )


def reopen() -> None:
    """Start a new log file at the next entry, after the old one has been removed."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, RotatingFileHandler):
            handler.close()


def warnings_only() -> None:
    """Log only warnings, to standard error. It is for a command that runs the daemon's code."""
    structlog.configure(
        wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
