"""What may stand for a file, how it is opened as a picture, and whose fault an error is."""

import errno
import io

import numpy as np
import pytest
from PIL import Image

from pixprep import load_image
from pixprep._backends.files import compact, open_like_pillow, open_picture
from pixprep._inputs.sizes import Box
from pixprep._io.picture import Reading, cut
from pixprep._io.sources import is_files_fault, is_source
from tests.pixprep.io.samples import encoded, photo, png
from tests.pixprep.support import assert_same, guarded

PHOTO = photo(24, 32)
DATA = encoded(PHOTO, "PNG")


def test_buffers_and_cells(tmp_path):
    (tmp_path / "a.png").write_bytes(DATA)
    array = np.frombuffer(DATA, np.uint8)
    cells = {"bytes": DATA, "path": None}, {"bytes": DATA, "path": "gone.png"}
    for source in array, array.repeat(2)[::2], *cells, {"bytes": None, "path": str(tmp_path / "a.png")}:
        assert is_source(source)
        assert_same(load_image(source), np.asarray(PHOTO))
    assert not any(map(is_source, [np.asarray(PHOTO), array.astype(int), {"path": "a", "label": 1}, PHOTO, None]))
    with pytest.raises(ValueError, match=r"'a\.jpg' is not an image"):
        load_image({"bytes": b"?", "path": "a.jpg"})
    with pytest.raises(ValueError, match="neither bytes nor a path"):
        load_image({"bytes": None, "path": None})


def test_a_tensor_of_bytes():
    torch = pytest.importorskip("torch")
    assert_same(load_image(torch.frombuffer(bytearray(DATA), dtype=torch.uint8)), np.asarray(PHOTO))


def test_arrows_buffers():
    pyarrow = pytest.importorskip("pyarrow")
    for source in pyarrow.py_buffer(DATA), pyarrow.array([b"", DATA])[1]:
        assert_same(load_image(source), np.asarray(PHOTO))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("https://example.invalid/cat.jpg", "reads no URL"),
        ({"bytes": None, "path": "hf://datasets/cat.jpg"}, "reads no URL"),
        ("data:image/png;base64," + "A" * 49_000, "reads no URL"),
        ("A" * 49_000, "too long"),
    ],
    ids=range(4),
)
def test_a_url_or_a_long_text_gets_a_short_true_message(source, message):
    with pytest.raises(OSError, match=message) as caught:
        load_image(source)
    assert len(str(caught.value)) < 200 and is_files_fault(caught.value)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "TIFF"])
@pytest.mark.parametrize("error", [OSError(errno.EIO, "I/O error"), MemoryError(), ConnectionError("reset")], ids=repr)
def test_the_machines_fault_is_not_called_damage(format, error):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if size > 500:
                raise error
            return super().read(size)

    with pytest.raises(type(error)) as caught:
        load_image(Failing(encoded(PHOTO, format)))
    assert not is_files_fault(caught.value)


def test_a_files_own_faults(tmp_path):
    for source in tmp_path, tmp_path / "gone", "a\0b", b"", DATA[:99]:
        with pytest.raises((OSError, ValueError)) as caught:
            load_image(source)
        assert is_files_fault(caught.value)
    assert not any(map(is_files_fault, [OSError(errno.EMFILE, ""), OSError(errno.ENOMEM, ""), ValueError()]))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("transparency", ["checked", "kept"])
def test_a_picture_knows_its_sides_and_gives_a_box(backend, format, transparency):
    data, box = encoded(PHOTO, format, orientation=6), Box(5, 3, 20, 9)
    with open_picture(data, Reading(True, transparency)) as picture:
        assert (picture.sides, picture.stored_sides, picture.dtype) == ((32, 24), (24, 32), np.uint8)
        assert_same(picture.read(box).copy(), cut(load_image(data, alpha=transparency == "kept"), box))


@pytest.mark.parametrize(
    "data",
    [
        *(encoded(PHOTO, format, orientation=6) for format in ("JPEG", "PNG", "WEBP", "TIFF")),
        *(encoded(PHOTO.convert(mode), "PNG") for mode in ("1", "P", "LA", "RGBA")),
        *(png(np.arange(12 * channels).reshape(3, 4, -1) * 30, 16) for channels in (1, 2, 3, 4)),
        png([[[0, 0], [0, 255]]]),
        encoded(PHOTO.convert("F"), "TIFF"),
        encoded(PHOTO.convert("P"), "GIF", transparency=0),
    ],
    ids=range(15),
)
def test_a_picture_can_be_just_what_pillow_converts_it_to(data):
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
    with open_like_pillow(data) as picture:
        assert (picture.sides, picture.dtype) == (expected.shape[:2], np.uint8)
        assert_same(picture.read().copy(), expected)


@pytest.mark.property
def test_pixels_of_any_layout_are_made_compact(native):
    rng = np.random.default_rng(0)
    for width in range(1, 40):
        held = guarded(rng.integers(0, 256, 3 * width * 4 - 1, np.uint8), "end")
        padded = np.lib.stride_tricks.as_strided(held, (3, width, 3), (4 * width, 4, 1))
        for view in padded, padded[::-1], padded.swapaxes(0, 1), np.broadcast_to(padded[..., :1], padded.shape):
            assert_same(compact(view), view.copy())
            assert compact(view).flags.c_contiguous
