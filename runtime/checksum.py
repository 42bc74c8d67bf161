"""The checksum header of a cache entry."""

import hashlib


def add_checksum(payload: bytes, key: str) -> bytes:
    """Prefix `payload` with a line that holds the SHA-256 of `key` and `payload`."""
    return _compute_checksum(payload, key) + b"\n" + payload


def verify_checksum(entry: bytes, key: str) -> bytes | None:
    """Return the payload of `entry`, or None if it was modified or stored under another `key`."""
    checksum, _, payload = entry.partition(b"\n")
    return payload if checksum == _compute_checksum(payload, key) else None


def _compute_checksum(payload: bytes, key: str) -> bytes:
    state = hashlib.sha256(key.encode() + b"\n")
    state.update(payload)
    return state.hexdigest().encode()
