"""An authenticator app, written from RFC 6238 and sharing no code with the product."""

import hmac
from base64 import b32decode


def code_at(key, moment):
    step = int(moment.timestamp()) // 30
    mac = hmac.digest(b32decode(key.replace(" ", "")), step.to_bytes(8, "big"), "sha1")
    start = mac[-1] % 16
    number = int.from_bytes(mac[start : start + 4], "big") % 2**31
    return f"{number % 10**6:06}"
