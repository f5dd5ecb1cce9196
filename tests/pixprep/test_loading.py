"""From files to tensors and batches."""

import gc
import io
import itertools
import pickle
import signal
import tarfile
import threading
import time

import numpy as np
import pytest
from PIL import Image

import pixprep
from pixprep import iter_batches, load_batch, load_image, load_tensor, resize_to_tensor, transforms
from tests.pixprep.io.samples import encoded, photo
from tests.pixprep.support import assert_same, optional

FILES = [encoded(photo(40 + 3 * i, 70 - 2 * i, i), "PNG" if i == 3 else "JPEG", orientation=i + 1) for i in range(7)]
PREPARE = transforms.ResizeToTensor(20, crop=16, device=None)


def expected(files=FILES, **options):
    return resize_to_tensor([load_image(data) for data in files], 20, crop=16, **options)


@pytest.fixture(autouse=True)
def three_threads():
    count = pixprep.get_num_threads()
    pixprep.set_num_threads(3)
    yield
    pixprep.set_num_threads(count)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "caffe", "dtype": "float16", "out_layout": "hwc"},
        {"box": (1, 2, 30, 35), "flip": True, "bgr": True},
    ],
)
def test_a_batch_equals_loading_and_then_resizing(backend, options, tmp_path):
    (tmp_path / "été.jpg").write_bytes(FILES[0])
    sources = [tmp_path / "été.jpg", io.BytesIO(FILES[1]), bytearray(FILES[2]), *FILES[3:]]
    assert_same(load_batch(iter(sources), 20, crop=16, **options), expected(**options))


def test_sixteen_bits_are_kept():
    data = encoded(Image.new("I;16", (9, 9), 13107), "PNG")
    assert_same(load_tensor(data, 3, box=(1, 1, 4, 4)), np.full((3, 3, 3), 0.2, np.float32))


def test_bad_files_are_reported_in_order_and_left_out(tmp_path):
    sources, seen = [b"", FILES[0], tmp_path / "gone.jpg", FILES[1][:900], FILES[2]], []
    batch = load_batch(
        sources, 20, crop=16, on_error=lambda *report: seen.append((*report, threading.current_thread()))
    )
    assert_same(batch, expected([FILES[0], FILES[2]]))
    assert [(index, thread) for index, _, thread in seen] == [(i, threading.current_thread()) for i in (0, 2, 3)]
    assert [isinstance(error, ValueError) for _, error, _ in seen] == [True, False, True]
    assert load_batch([b""], 20, crop=(5, 6), on_error=print).shape == (0, 3, 5, 6)
    with pytest.raises(FileNotFoundError, match=r"gone\.jpg") as raised:
        load_batch(sources[1:], 20, crop=16)
    assert raised.value.__notes__ == ["It was item 1 of the sources."]


def test_a_file_that_does_not_fit_the_box_is_named(tmp_path):
    (tmp_path / "small.jpg").write_bytes(FILES[0])
    with pytest.raises(ValueError, match=r"small\.jpg': box=.* does not fit in the image, which is \(40, 70\)"):
        load_tensor(tmp_path / "small.jpg", 8, box=(0, 0, 41, 10))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "imagnet"}, "mode must be one of"),
        ({"mean": (1, 2), "std": 1}, "mean has 2 values"),
        ({"crop": 21}, "crop=21 does not fit"),
        ({"size": (20, 30), "crop": (25, 5)}, "does not fit"),
        ({"layout": "chw"}, "out_layout names"),
        ({"draft": True, "exact": True}, "cannot go with"),
        ({"crop": None}, r"item \d gives float32 \(3, \d+, \d+\) and item \d gives .* make no batch"),
    ],
)
def test_a_wrong_argument_is_never_taken_for_a_bad_file(options, message):
    with pytest.raises(ValueError, match=message):
        load_batch(FILES, **{"size": 20, "crop": 16} | options, on_error=pytest.fail)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: load_batch("photos/", 8), TypeError, "must be a list of files, got one str; for a folder"),
        (lambda: load_batch([], 8), ValueError, "is empty"),
        (lambda: load_batch([None], 8, on_error=print), TypeError, "must be a path, an open file"),
        (lambda: load_batch(FILES, 8, on_error="skip"), TypeError, "on_error must be a function"),
        (lambda: iter_batches(FILES, 0, PREPARE), ValueError, "batch_size must be from 1"),
        (lambda: iter_batches(FILES, 2, PREPARE, prefetch=-1), ValueError, "prefetch must be from 0"),
        (lambda: iter_batches(FILES, 2, 224), TypeError, "transform must be callable"),
    ],
)
def test_misuse_is_refused_at_once(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_out_takes_the_result_and_is_unchanged_by_an_error():
    out = np.zeros((2, 3, 16, 16), np.float32)
    with pytest.raises(ValueError, match="truncated"):
        load_batch([FILES[0], FILES[1][:-200] + b"\0"], 20, crop=16, out=out)
    assert not out.any()
    assert load_batch(FILES[:2], 20, crop=16, out=out) is out
    assert_same(out, expected(FILES[:2]))
    assert_same(load_batch([b"", FILES[4]], 20, crop=16, out=out, on_error=print), expected(FILES[4:5]))
    with pytest.raises(ValueError, match="out must have shape"):
        load_tensor(FILES[0], 20, crop=16, out=out)


def test_torch_tensors():
    torch = optional("torch")
    out = torch.zeros(7, 3, 16, 16)
    assert load_batch(FILES, 20, crop=16, device="cpu", out=out) is out
    ((_, batch),) = iter_batches(FILES, 7, transforms.ResizeToTensor(20, crop=16))
    for tensor in out, batch, torch.stack([load_tensor(data, 20, crop=16, device="cpu") for data in FILES]):
        assert_same(tensor.numpy(), expected())


@pytest.mark.parametrize("prefetch", [0, 1, 5])
def test_batches_come_in_order_with_their_indices(prefetch):
    sources, seen = [*FILES[:2], b"", b"", b"", b"", *FILES[2:]], []
    batches = list(iter_batches(sources, 3, PREPARE, prefetch=prefetch, on_error=lambda index, _: seen.append(index)))
    assert [indices for indices, _ in batches] == [[0, 1], [6, 7, 8], [9, 10]]
    assert seen == [2, 3, 4, 5]
    assert_same(np.concatenate([batch for _, batch in batches]), expected())
    assert list(iter_batches([], 3, PREPARE)) == []


@pytest.mark.parametrize("prefetch", [0, 2])
def test_an_endless_source_is_read_only_as_far_as_prefetch(prefetch):
    numbers, done = itertools.count(), threading.Semaphore(0)
    batches = iter_batches(numbers, 4, lambda number: done.release() or number, prefetch=prefetch)
    assert next(batches)[1].tolist() == [0, 1, 2, 3]
    assert all(done.acquire(timeout=30) for _ in range(4 + 4 * prefetch))
    assert next(numbers) == 4 + 4 * prefetch
    del batches


def test_a_transform_may_see_the_index_and_give_several_things():
    def sample(source, index):
        tensor, placement = transforms.Letterbox(16, with_placement=True, device=None)(source)
        return tensor, {"label": index * 10, "placement": placement, "name": f"#{index}"}

    (_, _), (indices, (batch, rest)) = iter_batches(FILES, 5, sample)
    pairs = [pixprep.letterbox(load_image(FILES[index]), 16) for index in indices]
    assert_same(batch, np.stack([tensor for tensor, _ in pairs]))
    assert (rest["label"].tolist(), rest["name"]) == ([50, 60], ["#5", "#6"])
    assert rest["placement"] == [placement for _, placement in pairs]


def test_a_transforms_own_error_is_raised_in_its_turn():
    batches = iter_batches([1, 1, 1, 0], 2, lambda number: 1 / number, on_error=pytest.fail)
    assert next(batches)[0] == [0, 1]
    with pytest.raises(ZeroDivisionError):
        next(batches)


def test_an_error_in_the_sources_comes_after_all_that_they_gave():
    seen = []
    with pytest.raises(ZeroDivisionError):
        for indices, _ in iter_batches((1 / (5 - n) for n in range(9)), 2, float):
            seen += indices
    assert seen == [0, 1, 2, 3, 4]


def test_a_member_of_a_streamed_tar(tmp_path):
    (tmp_path / "a.jpg").write_bytes(FILES[0])
    with tarfile.open(tmp_path / "shard.tar", "w") as tar:
        tar.add(tmp_path / "a.jpg")
    with tarfile.open(tmp_path / "shard.tar", "r|") as tar:
        assert_same(load_image(tar.extractfile(tar.next())), load_image(FILES[0]))


@pytest.mark.parametrize("how", ["close", "drop", "interrupt"])
def test_work_stops_when_the_caller_does(how):
    started = []

    def slow(number):
        started.append(number)
        if how == "interrupt" and number == 110:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.02 * (number >= 100))
        return number

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    batches = iter_batches(range(10**6), 100, slow, prefetch=20)
    next(batches)
    if how == "close":
        batches.close()
    elif how == "drop":
        del batches
        gc.collect()
    else:
        with pytest.raises(KeyboardInterrupt):
            next(batches)
    signal.signal(signal.SIGINT, previous)
    assert len(started) < 1000


def test_every_transform_takes_a_file(tmp_path):
    path, mask = tmp_path / "a.jpg", pixprep.encode_mask(np.eye(3, dtype=np.uint8))
    path.write_bytes(FILES[5])
    made = [transforms.ToTensor(), transforms.Normalize("tf"), transforms.Resize(9), transforms.Letterbox(32), PREPARE]
    for transform in pickle.loads(pickle.dumps(made)):
        assert_same(np.asarray(transform(path)), np.asarray(transform(Image.fromarray(load_image(path)))))
    assert transforms.DecodeMask()(encoded(Image.fromarray(mask), "PNG")).tolist() == np.eye(3).tolist()
    assert tuple(transforms.ToTensor(orient=False)(path).shape) == (3, 55, 60)
    draft = transforms.ResizeToTensor(8, draft=True, orient=False, device=None)
    assert_same(draft(path), load_tensor(path, 8, draft=True, orient=False))
    assert_same(draft(mask), resize_to_tensor(mask, 8))


def test_a_damaged_file_does_not_decide_the_shape_of_its_batch(monkeypatch):
    monkeypatch.setattr("pixprep._backends.kernels.threads", 1)
    wide, tall, bad = encoded(photo(200, 400)), encoded(photo(40, 20)), []
    batch = load_batch([wide[: len(wide) // 2], tall, tall], 10, on_error=lambda index, error: bad.append(index))
    assert bad == [0]
    assert_same(batch, load_batch([tall, tall], 10))
