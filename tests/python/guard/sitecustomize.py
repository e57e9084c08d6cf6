"""Keeps every Python process of the tests on loopback, and logs any attempt to leave it."""

import os
import sys


def refuse_other_hosts(event, arguments):
    if event not in ("socket.bind", "socket.connect", "socket.sendto"):
        return
    address = arguments[1]
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1"):
        with open(os.environ["PASSTIME_STRAY_SOCKETS"], "a") as log:
            print(event, address, file=log)
        raise PermissionError(f"the tests use loopback only, not {address}")


if "PASSTIME_STRAY_SOCKETS" in os.environ:
    sys.addaudithook(refuse_other_hosts)
