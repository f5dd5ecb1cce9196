"""A preset gives tensors for tensors, with the values that it gives for arrays."""

import pytest

from pixprep import from_config
from tests.pixprep.presets.support import SMALL, assert_alike, noise


@pytest.mark.parametrize(
    "runner", ["torch-cpu", "torch-operations", "tensorflow-eager", "tensorflow-graph"], indirect=True
)
@pytest.mark.parametrize("name", SMALL)
def test_a_batch_and_one_image(runner, name):
    prepare = from_config(SMALL[name])
    images = [noise(3, 30, 41), noise(37, 20, 4) if name in ("clip", "sam", "qwen") else noise(37, 20)]
    expected = prepare.batch(images) | {"one": prepare(images[0])}
    results = runner(lambda *given: [*prepare.batch(given).values(), prepare(given[0])], *images, known=(-3, -2, -1))
    assert_alike(dict(zip(expected, results, strict=True)), expected, 1e-6)


@pytest.mark.parametrize("runner", ["tensorflow-graph"], indirect=True)
def test_a_graph_has_to_know_the_shape(runner):
    with pytest.raises(ValueError, match="ensure_shape"):
        runner(from_config(SMALL["clip"]), noise(30, 41, 3))
