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
        ('{"version": 1, "repo": "."}'.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_broken_config_is_explained(tmp_path, capsys, text, message):
    (tmp_path / "asv.conf.json").write_bytes(text)
    assert main(["serve", "--config", str(tmp_path / "asv.conf.json")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("slip", "key", "complaint"),
    [
        ({"branches": "main"}, '"branches"', 'should be a valid array, got "main"'),
        ({"branches": ["mian"]}, '"branches"', "should name a branch"),
        ({"html_dir": None}, '"html_dir"', "should be a valid string, got null"),
        ({"pythons": [3.11]}, '"pythons"[0]', "should be a valid string"),
        ({"launch_method": "fork"}, '"launch_method"', "should be 'auto', 'spawn'"),
        ({"default_benchmark_timeout": "60"}, '"default_benchmark_timeout"', "should be a valid number"),
        ({"exclude": [{"req": {"numpy": "*"}}]}, '"exclude"[0]."req"."numpy"', "is not a regular expression"),
        ({"regressions_thresholds": {"*": 0.1}}, '"regressions_thresholds"."*"', "is not a regular expression"),
        ({"regressions_thresholds": {"a": "5%"}}, '"regressions_thresholds"."a"', "should be a valid number"),
        ({"regressions_first_commits": {"a": "v9"}}, '"regressions_first_commits"."a"', "should name a commit"),
        ({"pixtrack": {"environments": {"core": "numpy"}}}, '"pixtrack"."environments"."core"', "should be an object"),
        ({"pixtrack": {"headline": ["("]}}, '"pixtrack"."headline"[0]', "is not a regular expression"),
    ],
)
def test_a_slip_is_named_by_its_key(archive, capsys, slip, key, complaint):
    archive.commits(["Only"])
    archive.configure(**slip, plugins=[])
    config = archive.root / "asv.conf.json"
    assert main(["run", "--config", str(config)]) == 2
    assert f"{key} in {config} {complaint}" in capsys.readouterr().err


def test_the_gate_takes_no_other_base_for_a_misspelt_branch(archive, capsys):
    archive.commits(["Only"])
    archive.configure(branches=["mian"], plugins=[])
    assert main(["gate", "--config", str(archive.root / "asv.conf.json")]) == 2
    assert '"branches" in' in capsys.readouterr().err
