import pytest

from pixtrack.explain.perf import Address, Region, parse

LIBRARY = "/a folder/libtoy.so"


@pytest.mark.parametrize("printed", ["1139", "7f3a5c001139"], ids=["6.1", "6.12"])
def test_offsets_and_addresses_name_the_same_place(printed):
    script = f"  7/8  12.5: \n\t{printed:>16} grown ({LIBRARY})\n\n"
    (sample,) = parse(script, {7: [Region(LIBRARY, range(0x7F3A5C001000, 0x7F3A5C002000), 0x1000)]})
    assert sample.stack == (Address(LIBRARY, 0x1139, "grown"),)
