"""The driver behind every batch: its threads, what it leaves out, and how it joins samples."""

import errno
import gc
import itertools
import mmap
import os
import signal
import threading
import weakref

import numpy as np
import pytest

import pixprep
from pixprep import iter_batches, load_batch
from pixprep._backends import batching, threads
from pixprep.transforms import Augment, Sample
from tests.pixprep.io.samples import encoded, photo
from tests.pixprep.support import assert_same, optional, run_python

FILE = encoded(photo(24, 32))


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr("pixprep._backends.kernels.threads", 3)
    monkeypatch.setattr(threads, "_PATIENCE", 60)


def test_threads_are_kept_between_calls():
    load_batch([FILE] * 3, (8, 8))
    before = set(threading.enumerate())
    for _ in range(3):
        load_batch([FILE] * 3, (8, 8))
        next(iter_batches(range(99), 3, float))
    assert set(threading.enumerate()) <= before
    assert not threads._busy


def test_a_sample_may_make_a_batch_of_its_own():
    ((_, clips),) = iter_batches([[FILE] * 2] * 4, 4, lambda frames: load_batch(frames, (8, 8)))
    assert_same(clips, np.stack([load_batch([FILE] * 2, (8, 8))] * 4))


def test_a_forked_child_has_threads_of_its_own_and_not_its_parents_iterator():
    batches = iter_batches(range(20), 2, float, prefetch=0)
    next(batches), load_batch([FILE] * 3, (8, 8))
    if not (child := os.fork()):
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL), signal.alarm(60)
            with pytest.raises(RuntimeError, match="started before a fork"):
                next(batches)
            status = len(list(iter_batches(range(4), 2, float))) - 2
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert len(list(batches)) == 9


def test_one_interrupt_ends_a_program_whose_read_is_blocked():
    done = run_python(
        "import os, signal, threading, pixprep\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler), signal.alarm(120)\n"
        "pixprep._backends.threads._PATIENCE = 0\n"
        "def blocked(_):\n"
        "    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "    os.read(os.pipe()[0], 1)\n"
        "next(pixprep.iter_batches([0], 1, blocked))"
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ECONNREFUSED])
def test_the_machines_fault_is_raised_despite_on_error(code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    with pytest.raises(OSError, match=os.strerror(code)):
        next(iter_batches(range(4), 2, fail, on_error=pytest.fail))


def test_a_batch_that_cannot_be_allocated_is_no_bad_file(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    with pytest.raises(ValueError, match="GiB; check the size"):
        load_batch([FILE] * 2, (2**22, 2**22), on_error=pytest.fail)
    if hasattr(mmap, "MADV_HUGEPAGE"):
        monkeypatch.setattr(batching.mmap, "mmap", refuse)
        with pytest.raises(MemoryError, match=r"for a batch of shape \(2, 3, 512, 512\)"):
            load_batch([FILE] * 2, (512, 512), on_error=pytest.fail)


@pytest.mark.parametrize("count", [1, 3])
def test_a_reported_error_keeps_no_batch_alive(monkeypatch, tmp_path, count):
    monkeypatch.setattr("pixprep._backends.kernels.threads", count)
    errors, sources = [], [FILE, tmp_path / "gone.jpg", FILE[:-200], FILE]
    options = {"on_error": lambda _, error: errors.append(error)}
    gc.disable()
    try:
        batches = [load_batch(sources, (8, 8), **options)]
        batches += [batch for _, batch in iter_batches(sources, 4, Augment(8, device=None), **options)]
        memories = [weakref.ref(batch.base) for batch in batches]
        del batches
        assert [memory() for memory in memories] == [None, None]
    finally:
        gc.enable()
    assert len(errors) == 4 and all(error.__traceback__ is None for error in errors)


def row_unless(bad):
    def row(number):
        if number in bad:
            raise FileNotFoundError(errno.ENOENT, "gone")
        return np.full(2, number)

    return row


@pytest.mark.parametrize("prefetch", [0, 2])
@pytest.mark.parametrize("bad", [(), (0,), (1, 5, 6), (4, 5, 6, 7, 8), range(30)], ids=str)
def test_drop_last_gives_only_full_batches(prefetch, bad):
    seen, good = [], [number for number in range(30) if number not in bad]
    options = {"prefetch": prefetch, "drop_last": True, "on_error": lambda index, _: seen.append(index)}
    batches = list(iter_batches(range(30), 4, row_unless(bad), **options))
    expected = [good[start : start + 4] for start in range(0, len(good) - 3, 4)]
    assert [indices for indices, _ in batches] == [batch[:, 0].tolist() for _, batch in batches] == expected
    assert seen == list(bad)


def test_there_is_a_length_where_the_sources_have_one():
    assert [len(iter_batches(range(9), 4, drop_last=drop)) for drop in (False, True)] == [3, 2]
    endless = iter_batches(itertools.count(), 4)
    assert endless and not iter_batches([], 4)
    with pytest.raises(TypeError, match="no length"):
        len(endless)


def test_collate_fn_gets_the_samples_as_they_are():
    ((_, rows),) = iter_batches([1, 2], 2, np.ones, collate_fn=tuple)
    assert [row.tolist() for row in rows] == [[1], [1, 1]]
    preset = pixprep.from_config({"image_processor_type": "ViTImageProcessor", "size": 8})
    assert_same(next(iter_batches([FILE], 1, preset, collate_fn=list))[1][0], preset(FILE))
    with pytest.raises(TypeError, match="collate_fn must be callable"):
        iter_batches([], 1, collate_fn="list")


class Photos:
    def __init__(self, transform):
        self.transform, self.threads = transform, set()

    def __len__(self):
        return 3

    def __getitem__(self, index):
        self.threads.add(threading.current_thread())
        return self.transform(FILE if index != 1 else b""), index * 10


def test_a_map_style_dataset_is_read_by_the_threads():
    photos = Photos(Augment(8, seed=0, device=None))
    batches = iter_batches(photos, 3, on_error=print)
    assert len(batches) == 1
    ((indices, (images, labels)),) = batches
    assert (indices, labels.tolist()) == ([0, 2], [0, 20])
    assert_same(images, next(iter_batches([FILE] * 3, 3, Augment(8, seed=0, device=None)))[1][::2])
    assert threading.current_thread() not in photos.threads


@pytest.mark.parametrize("dtype", ["float32", "uint8", "bfloat16"])
def test_labels_are_tensors_where_images_are(dtype):
    torch, augment = optional("torch"), Augment(8, dtype=dtype, device="cpu")
    ((_, batch),) = iter_batches(
        [3, 4], 2, lambda n: {"soft": np.ones(2), "image": augment(FILE), "label": n, "id": "a"}
    )
    assert (batch["image"].dtype, batch["image"].shape, batch["id"]) == (getattr(torch, dtype), (2, 3, 8, 8), ["a"] * 2)
    assert torch.equal(batch["label"], torch.tensor([3, 4])) and torch.is_tensor(batch["soft"])
    assert next(iter_batches([FILE] * 2, 2, augment))[1].dtype == getattr(torch, dtype)


def test_labels_go_to_the_images_device():
    optional("torch")
    augment = Augment(8, device="meta")
    ((_, (sample, label)),) = iter_batches([3], 1, lambda n: (augment(FILE, boxes=[[0, 0, 32, 24]]), n))
    assert {each.device.type for each in (sample.image, sample.boxes[0], label)} == {"meta"}


class Detections:
    """Item n has n boxes, which every crop keeps."""

    def __init__(self, counts, instances, device):
        self.counts, self.instances, self.augment = counts, instances, Augment(8, device=device)

    def __len__(self):
        return len(self.counts)

    def __getitem__(self, index):
        count = self.counts[index]
        mask = np.ones((count, 24, 32) if self.instances else (24, 32), np.uint8)
        return self.augment(FILE, mask=mask, boxes=np.tile([0, 0, 32, 24], (count, 1)))


@pytest.mark.parametrize("counts", [[2, 0, 3], [2, 2, 2]], ids=str)
@pytest.mark.parametrize("instances", [False, True])
@pytest.mark.parametrize("loader", ["arrays", "tensors", "DataLoader", "workers"])
def test_samples_with_any_number_of_boxes(counts, instances, loader):
    kind = np.ndarray if loader == "arrays" else optional("torch").Tensor
    dataset = Detections(counts, instances, "cpu" if loader in ("tensors", "workers") else None)
    if loader in ("arrays", "tensors"):
        ((_, batch),) = iter_batches(dataset, 3)
    else:
        options = {"num_workers": 1, "multiprocessing_context": "fork"} if loader == "workers" else {}
        (batch,) = optional("torch.utils.data").DataLoader(dataset, 3, **options)
    assert (type(batch), type(batch.image), tuple(batch.image.shape)) == (Sample, kind, (3, 3, 8, 8))
    assert (type(batch.boxes), type(batch.mask), batch.keypoints) == (list, list if instances else kind, None)
    assert [(type(boxes), *boxes.shape) for boxes in batch.boxes] == [(kind, count, 4) for count in counts]
    assert [tuple(mask.shape) for mask in batch.mask] == [(count,) * instances + (8, 8) for count in counts]
    assert [len(kept) for kept in batch.kept] == counts and len(batch.params) == 3


@pytest.mark.parametrize("counts", [[3, 0], [3, 3]], ids=str)
def test_what_has_a_row_for_each_box_is_a_list_in_every_batch(counts):
    torch, tv = optional("torch"), optional("torchvision.tv_tensors")

    def sample(count):
        boxes = tv.BoundingBoxes(torch.zeros(count, 4), format="XYXY", canvas_size=(24, 32))
        masks = tv.Mask(torch.zeros(count, 24, 32))
        return Augment(8)({"image": FILE, "boxes": boxes, "labels": np.arange(count), "masks": masks, "id": 5})

    ((_, batch),) = iter_batches(counts, 2, sample)
    assert (batch["image"].shape, batch["id"].tolist()) == ((2, 3, 8, 8), [5, 5])
    for key, kind in ("boxes", tv.BoundingBoxes), ("labels", torch.Tensor), ("masks", tv.Mask):
        assert type(batch[key]) is list
        assert [(type(value), len(value)) for value in batch[key]] == [(kind, count) for count in counts]


@pytest.mark.parametrize(("key", "pack"), [(1, lambda image: (0, image)), ("image", lambda image: {"image": image})])
def test_the_image_in_a_sample_is_placed_by_its_thread(monkeypatch, key, pack):
    monkeypatch.setattr("pixprep._collating.stack", pytest.fail)
    ((_, batch),) = iter_batches([3, 4], 2, lambda n: pack(np.full((1, 1, 1), n)))
    assert batch[key].tolist() == [[[[3]]], [[[4]]]]
    with pytest.raises(ValueError, match=r"item 0 gives .*\(3, 1, 1\) and item 1 gives .*\(4, 1, 1\)"):
        next(iter_batches([3, 4], 2, lambda n: pack(np.ones((n, 1, 1)))))
    with pytest.raises(TypeError, match="an array for item 1, but not for item 0"):
        next(iter_batches([None, np.ones((1, 1, 1))], 2, pack))


def test_every_kind_of_source_batches():
    torch, arrow = optional("torch"), optional("pyarrow")
    row, preset = np.frombuffer(FILE, np.uint8), pixprep.from_config({"image_processor_type": "ViTImageProcessor"})
    sources = [row, torch.tensor(row), arrow.py_buffer(FILE), arrow.array([FILE])[0], {"bytes": FILE, "path": "a"}]
    for make in lambda: Augment(8, seed=0, device=None), lambda: preset:
        assert_same(*(next(iter_batches(each, 5, make()))[1] for each in (sources, [FILE] * 5)))
    assert_same(load_batch(sources, (8, 8)), load_batch([FILE] * 5, (8, 8)))
    with pytest.raises(TypeError, match="must be a list of files, got one"):
        iter_batches(row, 5, preset)


def test_arrays_of_different_lengths_are_a_list():
    ((_, (ids, rows)),) = iter_batches([2, 0, 1], 3, lambda n: (n, np.array([[1, 2]] * n)))
    assert (ids.tolist(), [row.tolist() for row in rows]) == ([2, 0, 1], [[[1, 2]] * 2, [], [[1, 2]]])
