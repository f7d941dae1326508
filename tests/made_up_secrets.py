"""Secrets of the right shapes. They are made here, so that no scanner finds one in the source."""

import random
import string

_RANDOM = random.Random(0)


def letters(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_RANDOM.choices(alphabet, k=length))


def digits(length):
    return letters(length, "0123456789abcdef")


GITHUB_TOKEN = "ghp_" + letters(36)
KEY_LINES = [letters(64), letters(64), letters(9) + "=="]
PRIVATE_KEY = "\n".join(
    ["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----\n"]
)
