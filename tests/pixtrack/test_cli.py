import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nope..HEAD"], "is not a range of commits"),
        (["run", "HEAD..HEAD"], "holds no commits"),
        (["run", "--headline"], "needs a list of patterns"),
        (["run", "--env", "gpu"], "no environment 'gpu'"),
        (["run", "--bench", "("], "not a regular expression"),
        (["run", "--bench", "absent"], "no benchmarks that match absent"),
        (["run", "--machine", "../up"], "cannot be the name of a folder"),
        (["run", "--repo", "missing"], "neither a folder nor a URL"),
        (["--config", "gone.json", "run"], "cannot read"),
        (["gate", "nope"], "no commit 'nope'"),
        (["gate", "--threshold", "-1"], "a number above 0"),
        (["gate", "--budget", "nan"], "a number above 0"),
        (["gate", "--json", "gone/report.json"], "report.json: its folder does not exist"),
        (["gate", "--json", "."], "it is a folder"),
        (["gate", "--base-python", "python3"], "go together"),
        (["gate", "--base-python", "gone", "--head-python", "gone"], "neither a Python interpreter"),
        (["nightly", "publish", "--remote", "."], "has no branch benchmark-results"),
        (["nightly", "measure", "--remote", ".", "--branch", "trunk"], "something other than results"),
        (["gate", "--setup", "x = 1"], "--setup goes with --stmt"),
        (["gate", "--stmt", "f("], "the code of --stmt is not valid Python"),
        (["gate", "--stmt", "1", "--cluster", "local"], "--cluster cannot spread"),
        (["explain", "--stmt", "1", "--bench", "x"], "each make the one case"),
        (["bisect", "HEAD", "HEAD", "--script", "gone.py"], "there is no file gone.py"),
        (["bisect", "HEAD"], "name two commits"),
        (["bisect", "HEAD", "trunk"], "are the same commit"),
        (["run", "--tags"], "has a tag"),
        (["publish", "--bench", "x"], "unrecognized arguments"),
        (["publish"], "no results"),
        (["serve"], "no site"),
    ],
)
def test_bad_usage_is_explained(toy, arguments, message):
    toy.commit("only")
    output = toy.run("pixtrack", *arguments, code=2)
    assert message in output
    assert "Traceback" not in output


def test_missing_git_says_what_to_install(toy):
    toy.commit("only")
    toy.environ["PATH"] = str(toy.root)
    assert "apt install git" in toy.run("pixtrack", "run", code=2)
