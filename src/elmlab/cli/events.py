"""`python -m elmlab.cli.events DESCRIPTOR ARGUMENT...` is Snakemake with this module as a logger plugin.

It writes the run's progress and failures to that file descriptor, as a JSON object a line.
"""

import json
import os
import sys
from logging import LogRecord
from typing import Any

import snakemake.cli
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

_PLUGIN = "elmlab"


def _send(**event: Any) -> None:
    os.write(int(sys.argv[1]), f"{json.dumps(event)}\n".encode())


class LogHandler(LogHandlerBase):
    has_filter = has_formatter = True
    writes_to_stream = writes_to_file = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.PROGRESS:
                _send(done=fields["done"], total=fields["total"])
            case LogEvent.JOB_ERROR:
                _send(failed_rule=fields["rule_name"], logs=[os.path.realpath(log) for log in fields["log"]])
            case LogEvent.ERROR:
                _send(error=record.getMessage())


def main() -> None:
    registry = LoggerPluginRegistry()
    registry.register_plugin(registry.module_prefix + _PLUGIN, sys.modules[__name__])
    try:
        snakemake.cli.main([*sys.argv[2:], "--logger", _PLUGIN])
    except SystemExit as end:
        if isinstance(end.code, str):  # The workflow refuses a config by exiting with the message.
            _send(refusal=end.code)
        raise


if __name__ == "__main__":
    main()
