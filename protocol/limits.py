"""The stated limits. Whatever is past one is refused with a message that names it."""

MESSAGE_BYTES = 32 * 1024 * 1024
PENDING_PREVIEWS = 1000
# A connection is not read while this many calls wait. It is above PENDING_PREVIEWS, so that an
# agent with that many previews can still close one.
CALLS_IN_FLIGHT = 1100
