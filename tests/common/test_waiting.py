"""What progress looks like on a terminal, and in a log."""

import io
import re
import sys
import threading
import time

import pytest

from elmlab.common import waiting as module
from elmlab.common.waiting import Bar, bars_hidden, counting, waiting
from elmlab.core.threads import working

HIDE_CURSOR = "\x1b[?25l"


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        """Return the lines that a terminal would show now."""
        lines = [""]
        row = 0
        for token in re.findall(r"\x1b\[[\d;?]*[a-zA-Z]|.|\n", self.getvalue()):
            if token == "\n":
                row += 1
                if row == len(lines):
                    lines.append("")
            elif token == "\x1b[1A":
                row -= 1
            elif token == "\x1b[2K":
                lines[row] = ""
            elif token[0] not in "\x1b\r":
                lines[row] += token
        return [line.rstrip() for line in lines if line.strip()]

    def wait_for(self, pattern):
        deadline = time.monotonic() + 30
        while not re.fullmatch(pattern, "\n".join(self.lines())):
            assert time.monotonic() < deadline, self.lines()
            time.sleep(0.02)


@pytest.fixture
def open_terminal(monkeypatch):
    """pytest resets stderr after the fixtures, so the test has to call this."""

    def open_it(delay=0.0):
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("COLUMNS", "80")
        monkeypatch.setattr(module, "_DELAY_SECONDS", delay)
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return open_it


def test_a_quick_step_writes_nothing(open_terminal):
    terminal = open_terminal(delay=60)
    with waiting("Reading", 2) as bar, bars_hidden():
        bar.update()
    assert terminal.getvalue() == ""


def test_a_long_step_has_a_moving_clock_and_leaves_no_trace(open_terminal):
    terminal = open_terminal()
    threads = set(threading.enumerate())
    with waiting("Reading [x]"):
        terminal.wait_for(r"Reading \[x\], 00:(?!00)\d\d")
    assert terminal.lines() == []
    assert HIDE_CURSOR not in terminal.getvalue()
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
        assert not thread.is_alive()


def test_a_step_inside_another_is_drawn_below_it(open_terminal):
    terminal = open_terminal()
    print("Earlier output", file=terminal)
    with waiting("Fitting"):
        with counting(Bar("Solving", 4), leaves_line=False) as bar:
            bar.update()
            terminal.wait_for(r"Earlier output\nFitting, 00:\d\d\nSolving:  25% .* to go")
        terminal.wait_for(r"Earlier output\nFitting, 00:\d\d")
    assert terminal.lines() == ["Earlier output"]


def test_rows_are_printed_where_the_bar_was(open_terminal):
    terminal = open_terminal()
    rows = ["1.5", "2.5", "3.5"]
    with waiting("Predicting", len(rows)) as bar:
        for row in rows:
            terminal.wait_for(r"(?s).*Predicting.*")
            with bars_hidden():
                print(row, file=terminal)
            bar.update()
    assert terminal.lines() == rows


def test_an_interruption_erases_the_bar(open_terminal):
    terminal = open_terminal()
    with pytest.raises(KeyboardInterrupt), waiting("Predicting", 3):
        terminal.wait_for("Predicting.*")
        with bars_hidden():
            raise KeyboardInterrupt
    assert terminal.lines() == []


def test_an_interrupted_fit_leaves_no_bar_while_its_traceback_lives(open_terminal):
    terminal = open_terminal()
    with pytest.raises(KeyboardInterrupt), working(None, shows_progress=True) as workers:
        rounds = workers.counted(range(3), "Boosting")
        for _ in rounds:
            terminal.wait_for("Boosting.*")
            raise KeyboardInterrupt
    assert terminal.lines() == []


def test_a_count_that_was_asked_for_stays(open_terminal):
    terminal = open_terminal(delay=60)
    with counting(Bar("Building", 3, "jobs")) as bar:
        bar.update(3)
    [line] = terminal.lines()
    assert re.fullmatch(r"Building: 100% \S+ 3/3 jobs, 00:\d\d", line)


def test_a_log_gets_only_what_was_asked_for_in_plain_lines(capsys, monkeypatch):
    monkeypatch.setattr(module, "_DELAY_SECONDS", 0)
    with waiting("Reading"):
        time.sleep(0.1)
    assert capsys.readouterr() == ("", "")

    with counting(Bar("Training", unit="epochs")) as bar:
        bar.update()
        monkeypatch.setattr(module, "_LOG_SECONDS", 0)
        bar.update()
        bar.done = 1000
    assert re.fullmatch(r"Training, 2 epochs, 00:\d\d\nTraining, 1,000 epochs, 00:\d\d\n", capsys.readouterr().err)
