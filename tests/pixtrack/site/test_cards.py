from pixtrack.site import cards
from pixtrack.site.content import Benchmark


def test_benchmarks_of_one_job_stand_together():
    names = [
        "a.Sort.time_call",
        "a.Sort.track_error",
        "b.time_read",
        "b.time_read_all",
        "b.peakmem_read_all",
        "b.track_size",
    ]
    kinds = ["time" if ".time_" in name else "track" for name in names]
    suite = [Benchmark(name, name, "1", kind, "", "", [], [], {}) for name, kind in zip(names, kinds, strict=True)]
    assert [[each.name for each in family] for family in cards.families(suite)] == [
        names[:2],
        names[2:3],
        names[3:5],
        names[5:],
    ]


def test_benchmarks_with_no_results_are_counted_apart_and_come_last(sample):
    overview = (sample.html / "index.html").read_text()
    assert "6 of 7 benchmarks" in overview
    assert overview.rindex('data-words="') == overview.index('data-words="files.time_never_run')
