"""aiohttp's bare server, as both of our HTTP listeners use it."""

import logging
from collections.abc import Awaitable, Callable

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError

from server.system.transports import read_in_small_pieces

log = structlog.get_logger()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Keep aiohttp's reports of a peer's doing out of the log. They may quote the token."""
    error = record.exc_info and record.exc_info[1]
    if isinstance(error, ConnectionError):
        log.debug("a peer left before its answer")
        return False
    if is_malformed := isinstance(error, HttpProcessingError | web.RequestPayloadError):
        log.warning("refused a malformed HTTP request", cause=type(error).__name__)
    return not is_malformed


_aiohttp_log = logging.getLogger(f"{__name__}.aiohttp")
_aiohttp_log.addFilter(_is_our_fault)


def create(handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]) -> web.Server:
    async def logging_refusals(request: web.BaseRequest) -> web.StreamResponse:
        if request.transport:
            read_in_small_pieces(request.transport)
        try:
            return await handle(request)
        except web.HTTPException as refusal:
            log.warning("refused an HTTP request", status=refusal.status, cause=refusal.text)
            raise

    return web.Server(
        logging_refusals,
        # This is how the handler of a stream learns that its peer has gone.
        handler_cancellation=True,
        auto_decompress=False,
        access_log=None,
        logger=_aiohttp_log,
    )
