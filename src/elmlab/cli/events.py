"""`python -m elmlab.cli.events DESCRIPTOR ARGUMENT...` is Snakemake with this module as a logger plugin.

It writes the run's progress and failures to that file descriptor, as a JSON object a line. It ends when its
standard input does.
"""

import os
import signal
import sys
import threading
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from elmlab.common.events import send, send_to
from elmlab.common.garbage import collect_seldom

_PLUGIN = "elmlab"


def _end_with_input() -> None:
    """Jobs get no input of their own, so none can hold this pipe or wait on it."""
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def watch() -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


class LogHandler(LogHandlerBase):
    has_filter = has_formatter = True
    writes_to_stream = writes_to_file = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.PROGRESS:
                send(done=fields["done"], total=fields["total"])
            case LogEvent.JOB_ERROR:
                send(failed_rule=fields["rule_name"], logs=[os.path.realpath(log) for log in fields["log"]])
            case LogEvent.ERROR:
                send(error=record.getMessage())


def main() -> None:
    collect_seldom()
    import snakemake.cli  # Late, so that the collector spares this import too.

    _end_with_input()
    send_to(int(sys.argv[1]))
    registry = LoggerPluginRegistry()
    registry.register_plugin(registry.module_prefix + _PLUGIN, sys.modules[__name__])
    try:
        snakemake.cli.main([*sys.argv[2:], "--logger", _PLUGIN])
    except SystemExit as end:
        if isinstance(end.code, str):  # The workflow refuses a config by exiting with the message.
            send(refusal=end.code)
        raise


if __name__ == "__main__":
    main()
