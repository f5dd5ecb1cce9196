"""Parameters follow torchvision's distributions, repeat from a seed, and differ between workers and epochs."""

import copy
import json
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.stats import ks_2samp

import pixprep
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


LOADER = """
import json, torch
from pixprep.transforms import Augment

GLOBAL = Augment(8, degrees=90, seed=1)

class Angles:
    def __init__(self):
        self.augment = Augment(8, degrees=90, seed=0)
    def __len__(self):
        return 4
    def __getitem__(self, index):
        return self.augment.draw((9, 9)).angle, GLOBAL.draw((9, 9)).angle

def two_epochs(**options):
    loader = torch.utils.data.DataLoader(Angles(), None, num_workers=2, **options)
    return [*loader, *loader]

if __name__ == "__main__":
    fork = {"multiprocessing_context": "fork"}
    runs = two_epochs(**fork), two_epochs(multiprocessing_context="spawn"), two_epochs(**fork, persistent_workers=True)
    print(json.dumps(runs))
"""


def test_a_dataloaders_workers_and_epochs_differ_and_repeat_from_the_seed_alone(tmp_path):
    optional("torch")
    (tmp_path / "loader.py").write_text(LOADER)
    forked, spawned, persistent = np.array(
        json.loads(subprocess.check_output([sys.executable, tmp_path / "loader.py"]))
    )
    assert [len(np.unique(angles)) for angles in (forked, spawned, persistent)] == [16, 16, 16]
    assert_same(spawned[:, 0], forked[:, 0])
    assert_same(persistent[:4, 0], forked[:4, 0])
