import time

from pixtrack.report import terminal


def test_a_silent_log_is_told_what_is_running_and_how_long_it_will_take(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "LONGEST_SILENCE", 0.01)
    log, deadline = "", time.monotonic() + 60
    with terminal.Progress() as progress:
        progress.update("pair 1, case 2 of 3: time_\x1bstuck", seconds_left=3659)
        while "stuck" not in log and time.monotonic() < deadline:
            time.sleep(0.01)
            log += capsys.readouterr().err
    assert r"pair 1, case 2 of 3: time_\x1bstuck (about 60 min" in log
