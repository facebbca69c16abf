"""A script's side of the warm start: it has the workflow's fork server run it. See `pipeline/fork_server.py`.

This module imports next to nothing, since a script pays for whatever it imports before it hands over.
"""

import os
import pickle
import socket
import sys
from typing import Any

ADDRESS = "ELMLAB_FORK_SERVER"  # the variable that names the server's socket
STANDARD_STREAMS = (0, 1, 2)


class Sealed:
    """A rule's parameter that is unpickled only when it is opened, since that imports its class's module."""

    def __init__(self, value: Any) -> None:
        self._pickled = pickle.dumps(value)

    def open(self) -> Any:
        return pickle.loads(self._pickled)


def hand_over() -> None:
    """Have the server run this script from its start, and exit with its status. Without a server, just return.

    The server's BLAS has one thread, so a job that was given more runs by itself.
    """
    if ADDRESS not in os.environ or os.environ.get("OMP_NUM_THREADS", "1") != "1":
        return
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(os.environ.pop(ADDRESS))
            socket.send_fds(server, [b"\0"], STANDARD_STREAMS)
            if not server.recv(1):  # It ended before it took the script.
                return
        except OSError:
            return
        server.sendall(pickle.dumps((sys.argv, os.getcwd(), dict(os.environ))))  # noqa: PTH109
        status = server.recv(1)
    os._exit(status[0] if status else 1)  # A fork that was killed sends none.
