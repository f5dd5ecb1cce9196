import json

import pytest

from pixtrack.cli import main


def test_a_config_as_windows_saves_it_works(counter):
    counter.commit("only", "VALUE = 7")
    text = "// a comment\n" + json.dumps(counter.config, indent=1).replace("{\n", "{ /* another */\n", 1)
    (counter.root / "asv.conf.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    counter.run("pixtrack", "run")
    assert list(counter.results().values()) == [{"suite.track_value": [7]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{\n"version": 1\n"repo": "."}', "line 3"),
        (b'{\r\n"version": 1,\r\n\r\n"repo": }', "line 4"),
        (b"", "not valid JSON"),
        (b"[1]", "not an asv configuration"),
        (b'{"version": 1}', "No repo"),
        (b'{"version": 1, "repo": ".", "branches": "main"}', '"branches" in'),
        (b'{"version": 1, "repo": ".", "html_dir": null}', '"html_dir" in'),
        (b'{"version": 1, "repo": ".", "pixtrack": {"environments": {"core": "numpy"}}}', "alias 'core'"),
        (b'{"version": 1, "repo": ".", "pixtrack": {"headline": ["("]}}', "not a regular expression"),
    ],
)
def test_a_broken_config_is_explained(tmp_path, capsys, text, message):
    (tmp_path / "asv.conf.json").write_bytes(text)
    assert main(["serve", "--config", str(tmp_path / "asv.conf.json")]) == 2
    assert message in capsys.readouterr().err
