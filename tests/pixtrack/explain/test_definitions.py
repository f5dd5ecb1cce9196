import pytest

from pixtrack.explain.definitions import at_line, by_cython_symbol, by_name, definitions, plain_name
from pixtrack.explain.sources import Sources
from tests.pixtrack.support.repo import Repo

PYTHON = """\
# Caf\xe9
class Image:
    @property
    def size(self):
        def inner():
            return [x for x in "\\d"]
        return inner()
"""

CPP = """\
namespace lib {
namespace {
template <class T>
struct Resampler {
    void fill(T* out) const {
        each([&](int i) { out[i] = '}'; });
    }
};
}
int fill(int x) { return x; }
}
"""

CYTHON = """\
cdef inline double my_sum(
    double[:] values
) nogil:
    return 0

cdef int limit = max(1, 2)

cdef class Tree:
    def sum(self):
        return 1

def sum():
    return 2
"""


def spans(found):
    return [each[:3] for each in found]


@pytest.mark.parametrize(
    "saved",
    [
        PYTHON.encode(),
        PYTHON.replace("\n", "\r\n").encode("utf-8-sig"),
        PYTHON.replace("#", "# coding: latin-1").encode("latin-1"),
    ],
)
def test_python_functions_however_the_file_is_saved(saved):
    found = definitions("a.py", saved)
    assert spans(found) == [("Image.size", 4, 7), ("Image.size.inner", 5, 6)]
    assert at_line(found, 6, "<listcomp>").name == "Image.size.inner"
    assert at_line(found, 5, "size").name == "Image.size"
    assert at_line(found, 2, "<module>") is None


def test_python_that_cannot_be_parsed_has_no_functions():
    assert definitions("a.py", b"def f(): print 'old'") == []


@pytest.mark.parametrize("value", ["kBytes < 32 ? 1 : 2", "1<<20", "A <= B"])
def test_a_comparison_or_a_shift_hides_no_later_function(value):
    source = f"struct S {{\n  static const int k = ({value});\n  int f() {{ return k; }}\n}};\n"
    source += "template < class T >\nint g(T) { return 0; }"
    assert spans(definitions("a.h", source.encode())) == [("S::f", 3, 3), ("g", 6, 6)]


def test_cpp_functions_by_line_and_by_name():
    found = definitions("a.h", CPP.encode())
    assert spans(found) == [("lib::Resampler::fill", 5, 7), ("lib::fill", 10, 10)]
    assert at_line(found, 6, "operator").name == "lib::Resampler::fill"
    assert (by_name(found, "lib::fill").first, by_name(found, "lib::refill")) == (10, None)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("scale.constprop.0", "scale"),
        ("memcpy@plt", "memcpy"),
        ("void lib::(anonymous namespace)::A<std::pair<int, B<3> > >::f<3>(char*) const [clone .isra.0]", "lib::A::f"),
        ("lib::bands<A>(Job const&, long)::{lambda(long, long)#1}::operator() const", "lib::bands"),
        ("lib::bands(int)::$_0::operator()", "lib::bands"),
        ("lib::Vec<int>::operator<<(int)", "lib::Vec::operator"),
        ("image::resize::{{closure}}::h0123456789abcdef", "image::resize"),
    ],
)
def test_a_symbol_is_reduced_to_its_name_in_the_source(symbol, name):
    assert plain_name(symbol) == name


@pytest.mark.parametrize(
    ("symbol", "span"),
    [
        ("__pyx_f_3pkg_4fast_my_sum.isra.0", ("my_sum", 1, 4)),
        ("__pyx_pf_3pkg_4fast_4Tree_2sum", ("Tree.sum", 9, 10)),
        ("__pyx_fuse_1__pyx_pw_3pkg_4fast_1sum", ("sum", 12, 13)),
    ],
)
def test_cython_symbols(symbol, span):
    assert by_cython_symbol(definitions("fast.pyx", CYTHON.encode()), "fast", symbol)[:3] == span


def test_only_a_function_whose_text_differs_is_changed(tmp_path):
    repo = Repo.create(tmp_path / "a repo")
    kept = "".join(f"def kept_{number}():\n    return {number}\n" for number in range(9))
    base = repo.commit({"old é.py": f"{kept}def edited():\n    a()\n    b()\n"})
    repo.git("mv", "old é.py", "new.py")
    sources = Sources(repo.root, base, repo.commit({"new.py": f"def added(): pass\ndef edited():\n    a()\n{kept}"}))
    assert [sources.is_changed("new.py", name) for name in ("kept_1", "edited", "added")] == [False, True, True]
    assert sources.path_in_head(sources.base, "old é.py") == "new.py"


def test_files_and_symbols_are_traced_to_the_repository(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    twice = "static int twice(void) { return 1; }\n"
    files = {"src/pkg/io.py": "", "tests/data/pkg/io.py": "", "src/a.h": CPP, "b.c": twice, "c.c": twice}
    commit = repo.commit(files | {"src/pkg/fast.pyx": 'include "sums.pxi"', "src/pkg/sums.pxi": CYTHON})
    tree = Sources(repo.root, commit, commit).head
    assert (tree.installed_as("pkg/io.py"), tree.installed_as("other/io.py")) == ("src/pkg/io.py", None)
    assert (tree.built_from("/tmp/x/build/../src/a.h"), tree.built_from("/usr/include/a.h")) == ("src/a.h", None)
    assert tree.find_symbol("lib::(anonymous namespace)::Resampler<int>::fill")[0] == "src/a.h"
    assert tree.find_symbol("__pyx_f_3pkg_4fast_my_sum")[0] == "src/pkg/sums.pxi"
    assert tree.find_symbol("twice") is None
