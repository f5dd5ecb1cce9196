"""Parameters follow torchvision's distributions, repeat from a seed, and differ between ranks, workers and epochs."""

import copy
import json
import multiprocessing
import pickle
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import ks_2samp

import pixprep
from pixprep._randomness import sample_seed
from pixprep.transforms import Augment
from tests.pixprep.io.samples import encoded, photo
from tests.pixprep.support import assert_same, optional


@pytest.mark.parametrize("sides", [(375, 500), (20, 400)])
def test_the_distributions_are_torchvisions(sides):
    torch, v2 = optional("torch"), optional("torchvision.transforms.v2")
    torch.manual_seed(0)
    warp = {"degrees": (-10, 30), "translate": (0.1, 0.3), "shear": 12}
    colors = {"brightness": 1.5, "contrast": 0.4, "saturation": (0.2, 0.9), "hue": 0.1}
    augment, crop = Augment((100, 200), flip=0.3, seed=0, **warp, **colors), v2.RandomResizedCrop((100, 200))
    affine, jitter = v2.RandomAffine(**warp), v2.ColorJitter(**colors)
    ours, theirs = [], []
    for _ in range(1500):
        params = augment.draw(sides)
        factors, first = [dict(params.colors)[name] for name in colors], list(colors).index(params.colors[0][0])
        ours.append([*params.box, params.angle, *params.translate, *params.shear, *factors, first, params.flip])
        box, moves = crop.make_params([torch.empty(1, *sides)]), affine.make_params([torch.empty(1, 100, 200)])
        changes = jitter.make_params([])
        factors, first = [changes[f"{name}_factor"] for name in colors], int(changes["fn_idx"][0])
        flip = float(torch.rand(1)) < 0.3
        theirs.append([*box.values(), moves["angle"], *moves["translate"], *moves["shear"], *factors, first, flip])
    assert ks_2samp(np.array(ours), np.array(theirs), method="asymp").pvalue.min() > 1e-3


def test_threads_do_not_change_an_epoch_and_epochs_differ(monkeypatch):
    def epochs(threads, seed=5):
        monkeypatch.setattr("pixprep._backends.kernels.threads", threads)
        augment, files = Augment(16, hue=0.2, seed=seed, device=None), [encoded(photo(40, 60))] * 12
        next(pixprep.iter_batches(files, 4, augment))  # an epoch that is abandoned
        return np.concatenate([batch for _ in range(2) for _, batch in pixprep.iter_batches(files, 4, augment)])

    first = epochs(1)
    assert_same(epochs(4), first)
    assert len({sample.tobytes() for sample in [*first, *epochs(1, 6), *epochs(1, None), *epochs(1, None)]}) == 96


def test_two_views_of_each_sample_differ_and_repeat(monkeypatch):
    def epochs(threads):
        monkeypatch.setattr("pixprep._backends.kernels.threads", threads)
        augment = Augment(16, degrees=90, seed=0)

        def views(source, index):
            time.sleep(index % 3 / 1000)
            return tuple(augment.draw((40, 60), index).angle for _ in range(2))

        return np.array([batch for _ in range(2) for _, batch in pixprep.iter_batches(range(12), 4, views)])

    assert_same(epochs(4), first := epochs(1))
    assert len(np.unique(first)) == 48


@pytest.mark.parametrize("seed", [None, 0])
def test_a_copy_repeats_its_original_only_given_a_seed(seed):
    augment = Augment(8, degrees=90, seed=seed)
    assert (copy.deepcopy(augment).draw((9, 9)) == augment.draw((9, 9))) == (seed is not None)


def turning(seed=0):
    return Augment(8, degrees=90, seed=seed)


def angle(augment, index=None):
    return augment.draw((9, 9), index).angle


def one_pass(augment, count=6):
    """Through a wrapper that knows nothing of indices."""
    return [float(x) for _, batch in pixprep.iter_batches(range(count), 4, lambda _: angle(augment)) for x in batch]


def all_differ(*runs):
    angles = [each for run in runs for each in run]
    return len(set(angles)) == len(angles)


def test_set_epoch_resumes_a_run():
    straight, resumed = turning(), turning()
    epochs = [one_pass(straight) for _ in range(5)]
    assert all_differ(*epochs)
    resumed.set_epoch(3)
    assert [one_pass(resumed), one_pass(resumed)] == epochs[3:]
    resumed.set_epoch(1)
    assert [angle(resumed, index) for index in reversed(range(6))] == epochs[1][::-1]
    with pytest.raises(ValueError, match="epoch must be from 0"):
        resumed.set_epoch(-1)


def test_a_pass_keeps_its_epoch_when_the_next_is_set():
    augment = turning()
    batches = pixprep.iter_batches(range(6), 2, lambda _: angle(augment), prefetch=0)
    first = next(batches)[1].tolist()
    augment.set_epoch(7)
    assert first + [x for _, batch in batches for x in batch] == one_pass(turning())


@pytest.mark.parametrize("seed", [None, 0])
def test_an_index_that_comes_again_gets_a_new_draw(seed):
    augment = turning(seed)
    assert all_differ(*([angle(augment, index) for index in range(start, 40)] for start in (0, 20, 20, 20)))


def test_ranks_differ(monkeypatch):
    runs = []
    for rank in "010":
        monkeypatch.setenv("RANK", rank)
        runs.append([angle(turning()), *one_pass(turning())])
    assert all_differ(*runs[:2]) and runs[0] == runs[2]


def test_a_copy_that_is_made_after_a_draw_has_its_own_launchers_rank(monkeypatch):
    monkeypatch.setenv("RANK", "0")
    angle(augment := turning())
    sent = pickle.dumps(augment)
    monkeypatch.setenv("RANK", "1")
    assert angle(pickle.loads(sent), 5) == angle(turning(), 5) != angle(augment, 5)


def test_the_rank_of_torch_distributed_goes_with_a_copy(monkeypatch):
    distributed = optional("torch.distributed")
    with monkeypatch.context() as patched:
        patched.setattr(distributed, "is_initialized", lambda: True)
        patched.setattr(distributed, "get_rank", lambda: 1)
        augment = turning()
        for_worker, there = pickle.dumps(augment), angle(augment)
    assert angle(pickle.loads(for_worker)) == there != angle(turning())


def test_transforms_with_one_seed_and_other_settings_differ():
    large, small = (Augment(side, brightness=0.4, seed=0) for side in (224, 96))
    assert all_differ(*([each.draw((375, 500)).colors for _ in range(50)] for each in (large, small)))


@pytest.mark.parametrize("threads", [1, 3])
def test_two_iterators_that_share_a_transform_repeat(monkeypatch, threads):
    monkeypatch.setattr("pixprep._backends.kernels.threads", threads)
    shared, alone = turning(), turning()
    both = zip(*(pixprep.iter_batches(range(6), 2, lambda _: angle(shared)) for _ in range(2)), strict=True)
    one, other = np.concatenate([[a, b] for (_, a), (_, b) in both], axis=1).tolist()
    assert [one, other] == [one_pass(alone), one_pass(alone)]


def test_a_seed_repeats_within_compose(monkeypatch):
    v2, files = optional("torchvision.transforms.v2"), [encoded(photo(40, 60))] * 8

    def run(threads, wrap):
        monkeypatch.setattr("pixprep._backends.kernels.threads", threads)
        return next(pixprep.iter_batches(files, 8, wrap(Augment(8, seed=0))))[1].numpy()

    assert_same(run(3, lambda augment: v2.Compose([augment])), run(1, lambda augment: augment))


def test_a_threads_first_draw_may_be_in_inference_mode():
    torch, augment = optional("torch"), turning(None)

    def draws():
        with torch.inference_mode():
            first = angle(augment)
        return first, angle(augment)

    with ThreadPoolExecutor(1) as pool:
        assert len(set(pool.submit(draws).result())) == 2


@pytest.mark.parametrize("library", ["torch", "random"])
def test_without_a_seed_draws_follow_the_global_one(monkeypatch, library):
    reseed = optional("torch").manual_seed if library == "torch" else random.seed
    if library == "random":
        monkeypatch.setitem(sys.modules, "torch", None)
    augment = turning(None)

    def run(seed, threads):
        monkeypatch.setattr("pixprep._backends.kernels.threads", threads)
        reseed(seed)
        return [angle(augment), angle(augment), *one_pass(augment), *one_pass(augment)]

    assert run(0, 1) == run(0, 3)
    assert all_differ(run(0, 1), run(1, 1))


def test_other_steps_get_seeds_for_their_sample():
    assert sample_seed() is None
    ((_, views),) = pixprep.iter_batches(range(4), 4, lambda _: (sample_seed(), sample_seed()))
    assert all_differ(*views)


@pytest.mark.parametrize("seed", [None, 0])
def test_copies_in_a_process_pool_differ(seed):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all_differ(pool.map(angle, [turning(seed)] * 6, chunksize=1))


class Angles:
    def __init__(self, augment, indexed=False):
        self.augment, self.indexed = augment, indexed

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return angle(self.augment, index if self.indexed else None)


def loader_of(augment, indexed=False, workers=2, persistent=False):
    options = {"multiprocessing_context": "fork", "persistent_workers": persistent} if workers else {}
    return optional("torch.utils.data").DataLoader(Angles(augment, indexed), None, num_workers=workers, **options)


@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (2, False), (2, True)])
@pytest.mark.parametrize(("seed", "indexed"), [(None, False), (0, False), (0, True)])
def test_a_dataloaders_workers_and_epochs_differ_and_repeat_with_no_call(seed, indexed, workers, persistent):
    def two_epochs():
        optional("torch").manual_seed(0)
        loader = loader_of(turning(seed), indexed, workers, persistent)
        return list(loader), list(loader)

    assert all_differ(*(first := two_epochs()))
    assert two_epochs() == first


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("indexed", [False, True])
def test_set_epoch_resumes_a_dataloader(indexed, persistent):
    def run(*epochs, workers=2):
        loader = loader_of(augment := turning(), indexed, workers, persistent)
        return [(epoch is None or augment.set_epoch(epoch), list(loader))[1] for epoch in epochs]

    straight = run(2, 3, None)
    assert all_differ(*straight)
    assert run(3, workers=0 if indexed else 2) == straight[1:2]


SPAWNED = """
import json, torch
from pixprep.transforms import Augment

GLOBAL = Augment(8, degrees=90, seed=1)

class Angles:
    def __init__(self):
        self.augment = Augment(8, degrees=90, seed=0)
    def __len__(self):
        return 4
    def __getitem__(self, index):
        return self.augment.draw((9, 9), index).angle, GLOBAL.draw((9, 9)).angle

if __name__ == "__main__":
    angles, epochs = Angles(), []
    options = {"num_workers": 2, "multiprocessing_context": "spawn", "persistent_workers": True}
    loader = torch.utils.data.DataLoader(angles, None, **options)
    for epoch in 3, 4:
        angles.augment.set_epoch(epoch)
        epochs += loader
    print(json.dumps(epochs))
"""


def test_spawned_workers_of_a_new_process_follow_set_epoch(tmp_path):
    optional("torch")
    (tmp_path / "loader.py").write_text(SPAWNED)
    own, of_global = zip(*json.loads(subprocess.check_output([sys.executable, tmp_path / "loader.py"])), strict=True)
    (augment := turning()).set_epoch(3)
    assert list(own) == one_pass(augment, 4) + one_pass(augment, 4)
    assert all_differ(own, of_global)
