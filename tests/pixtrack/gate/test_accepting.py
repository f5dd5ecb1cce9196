SUITE = """
import toy

def track_checked(): return toy.CHECKED
def track_other(): return toy.OTHER
"""


def test_an_accepted_slowdown_passes_once_and_only_up_to_its_ceiling(toy):
    toy.write("benchmarks/suite.py", SUITE)
    toy.commit("base", "CHECKED, OTHER = 10, 10")
    toy.write("toy.py", "CHECKED, OTHER = 12, 10")
    toy.run("pixtrack", "accept", "--bench", "checked", "--reason", "Checks `its` input", "--up-to", "25")
    toy.run("pixtrack", "accept", "--bench", "misspelt", "--reason", "Unused", "--up-to", "5")
    output, cases = toy.gate("--strict", "--markdown", toy.root.parent / "gate.md")
    assert {name: (case["verdict"], case["accepted"]) for name, case in cases.items()} == {
        "track_checked": ("slower", "Checks `its` input"),
        "track_other": ("unchanged", None),
    }
    assert "acceptance of misspelt matches no case" in output
    for report in output, (toy.root.parent / "gate.md").read_text():
        assert "1 slower (1 accepted)" in report
        assert report.index("Checks `its` input") < report.index("track_checked")

    toy.commit("accepted", "CHECKED, OTHER = 12, 10")
    toy.commit("later", "CHECKED, OTHER = 13, 10")
    assert toy.gate("HEAD^", code=1)[1]["track_checked"]["accepted"] is None
    assert toy.gate("HEAD~2", code=1)[1]["track_checked"]["note"] == "over the accepted 25%"


def test_with_no_ceiling_given_each_case_gets_one_a_little_above_its_slowdown(toy):
    toy.write("benchmarks/suite.py", SUITE)
    toy.commit("base", "CHECKED, OTHER = 10, 10")
    toy.write("toy.py", "CHECKED, OTHER = 11, 300")
    assert "of up to 3050%" in toy.run("pixtrack", "accept", "--bench", "track", "--reason", "Checks its input")
    toy.write("toy.py", "CHECKED, OTHER = 200, 300")
    cases = toy.gate(code=1)[1]
    assert (cases["track_checked"]["note"], cases["track_other"]["accepted"]) == (
        "over the accepted 16%",
        "Checks its input",
    )
