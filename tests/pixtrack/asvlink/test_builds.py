def test_the_users_own_packages_cannot_hide_the_build(counter):
    """A conda environment would put them first on the path."""
    counter.write("benchmarks/suite.py", "import sys\ndef track_isolated(): return sys.flags.no_user_site")
    counter.environ.pop("PYTHONNOUSERSITE", None)
    commit = counter.commit("only", "VALUE = 1")
    counter.run("pixtrack", "run")
    assert counter.results() == {commit: {"suite.track_isolated": [1]}}
