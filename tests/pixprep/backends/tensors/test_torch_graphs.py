"""torch.compile, torch.export and make_fx. A graph is traced on other values than it is then given."""

import os

import numpy as np
import pytest
from PIL import Image

import pixprep
from pixprep import transforms
from tests.pixprep.backends.tensors.conftest import mapped
from tests.pixprep.backends.tensors.test_conformance import CASES, COLORS, F32, THETA, U8, assert_agree, brightest, nchw
from tests.pixprep.presets.support import CLIP, DETR
from tests.pixprep.support import optional, reference

torch = optional("torch")

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

TRACERS = ["compile", "export", "make_fx"]


@pytest.fixture(autouse=True)
def forget_graphs():
    """`torch.compiler.reset` would also forget the shapes that operations give, which are slow to work out."""
    optional("torch._dynamo").reset_code_caches()


def tensors_of(arrays):
    return mapped(lambda array: torch.from_numpy(array.copy(order="K")), arrays)


def arrays_of(tensors):
    return mapped(lambda tensor: tensor.numpy(force=True), tensors)


def compiled(function, **options):
    return torch.compile(function, **{"fullgraph": True, "backend": "aot_eager", **options})


def exported(function, example, **options):
    class Model(torch.nn.Module):
        def forward(self, *arguments):
            return function(*arguments)

    return torch.export.export(Model(), tuple(example), **options).module()


def by_make_fx(function, example):
    return optional("torch.fx.experimental.proxy_tensor").make_fx(lambda *arguments: function(*arguments))(*example)


def each_function():
    """One case of each function with a fixed shape of result, or all of them."""
    one_each = {case.values[0].func.__name__: case for case in reversed(CASES)}
    return CASES if os.environ.get("PIXPREP_TEST_EVERY_GRAPH") == "1" else list(one_each.values())


@pytest.mark.parametrize("tracer", [lambda function, _: compiled(function), exported, by_make_fx], ids=TRACERS)
@pytest.mark.parametrize(("function", "arrays", "tolerance", "known"), each_function())
def test_every_function_traces(tracer, function, arrays, tolerance, known):
    others = tensors_of(mapped(lambda array: np.roll(array, 1, 0), arrays))
    graph = tracer(function, others)
    graph(*others)
    assert_agree(arrays_of(graph(*tensors_of(arrays))), mapped(np.asarray, reference(function, *arrays)), tolerance)


def every_gradient(x, theta):
    planes, (boxed, place) = x.permute(0, 3, 1, 2), pixprep.letterbox(x, 8, interpolation="nearest")
    return [
        pixprep.normalize(x, "imagenet"),
        pixprep.denormalize(pixprep.to_tensor(x, bgr=True), "tf", layout="chw", dtype=torch.float32),
        pixprep.resize_to_tensor(x, (13, 6), crop=5),
        pixprep.affine_sample(planes, theta, padding_mode="border"),
        pixprep.as_batch(pixprep.stack([theta, theta * 2]), (-1,)),
        pixprep.densify([0, 2, 0], theta[0, 0], (4,)),
        boxed,
        place.restore_points(theta[0]),
    ]


def test_gradients_are_those_of_an_ordinary_call():
    operands = [tensor.requires_grad_() for tensor in tensors_of([F32, THETA])]

    def results_and_gradients(function):
        results = function(*operands)
        return results, torch.autograd.grad(sum(result.square().sum() for result in results), operands)

    torch.testing.assert_close(results_and_gradients(compiled(every_gradient)), results_and_gradients(every_gradient))


def test_with_no_gradient_the_graph_runs_the_native_core():
    x, graph = torch.from_numpy(F32), compiled(lambda x: pixprep.resize_to_tensor(x, (5, 4), "lanczos"))
    assert torch.equal(graph(x), pixprep.resize_to_tensor(x, (5, 4), "lanczos"))
    with pytest.raises(ValueError, match="max_value"):
        graph(x * 255)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (pixprep.letterbox, {"image": U8, "size": 8, "out": np.zeros((2, 3, 8, 8), "f4")}),
        (pixprep.affine_sample, {"input": nchw(F32), "theta": THETA, "mode": "nearest"}),
        (pixprep.affine_sample, {"input": nchw(F32).swapaxes(2, 3), "theta": THETA, "mode": "nearest"}),
    ],
)
def test_the_operator_passes_torchs_checks(function, arguments):
    from pixprep._backends.tensors.torch_compile import operands

    given = {name: tensors_of(value) for name, value in arguments.items()}
    assert set(torch.library.opcheck(torch.ops.pixprep.call, operands(function, given)).values()) == {"SUCCESS"}


def sized(x, theta):
    tensor = pixprep.normalize(x, "imagenet").permute(0, 3, 1, 2)
    warped = pixprep.grid_sample(tensor, pixprep.affine_grid(theta, tensor.shape), "nearest")
    return pixprep.resize_to_tensor(x, (4, 5), "nearest"), warped


def test_one_graph_serves_every_batch_and_size():
    given = [(torch.rand(count, *sides, 3), torch.rand(count, 2, 3)) for count, *sides in [(4, 9, 11), (5, 20, 7)]]
    batch, free = torch.export.Dim("batch"), torch.export.Dim.DYNAMIC
    program = exported(sized, given[0], dynamic_shapes=[({0: batch, 1: free, 2: free}, {0: batch})])
    assert "pixprep" not in program.code
    graph = compiled(lambda *operands: (*sized(*operands), *pixprep.letterbox(operands[0], 8)), dynamic=True)
    graph(*given[0])
    with torch.compiler.set_stance("fail_on_recompile"):
        *results, boxed, place = graph(*given[1])
    torch.testing.assert_close([program(*given[1]), results], [sized(*given[1])] * 2)
    assert type(place) is pixprep.Placement and place == pixprep.letterbox(given[1][0], 8)[1]
    assert torch.equal(boxed, pixprep.letterbox(given[1][0], 8)[0])


def test_a_setting_that_changes_is_followed():
    x, graph = torch.from_numpy(U8), compiled(pixprep.resize_to_tensor)
    for size, white, filter_ in (
        (4, 255.0, "nearest"),
        (5, 300.0, Image.Resampling.BOX),
        (6, 400.0, Image.Resampling.BOX),
    ):
        options = {"max_value": white, "dtype": np.float64}
        assert torch.equal(graph(x, size, filter_, **options), pixprep.resize_to_tensor(x, size, filter_, **options))
    mask, graph = torch.zeros(1, 1, 3, dtype=torch.uint8), compiled(pixprep.decode_mask)
    assert [graph(mask, palette).item() for palette in (pixprep.VOC, pixprep.CITYSCAPES)] == [0, 255]


def test_out_is_written():
    x, expected = torch.from_numpy(F32.copy()), pixprep.normalize(F32, "tf")
    assert compiled(lambda x: pixprep.normalize(x, "tf", out=x))(x) is x
    assert np.array_equal(x, expected)


@pytest.mark.filterwarnings("error::UserWarning")
def test_transforms_and_presets():
    steps = transforms.ResizeToTensor(8, mode="imagenet"), pixprep.from_config(CLIP), pixprep.from_config(DETR).batch
    x = torch.from_numpy(U8[0])
    torch.testing.assert_close(compiled(lambda x: [step(x) for step in steps])(x), [step(x) for step in steps])


def test_a_kernel_with_no_version_in_torch_runs_in_the_graph_on_the_host():
    graph = compiled(lambda x: brightest(x * 2, scale=3) + 1)
    for x in torch.rand(2, 5, 3), torch.rand(4, 6, 3):
        torch.testing.assert_close(graph(x), (x * 2).amax(-1) * 3 + 1)
    with pytest.raises(ValueError, match=r"brightest has no version in torch's own operations, so only torch.compile"):
        by_make_fx(brightest, [x])


def test_what_a_graph_cannot_hold_runs_between_two():
    def mixed(x, mean):
        kept = pixprep.nms(x[0, 0, :4].T * 9, x[0, 1, 0])
        return pixprep.to_tensor(U8, device="cpu") + 1, pixprep.normalize(x, mean=mean, std=1), kept

    x, graph = torch.from_numpy(F32), compiled(mixed, fullgraph=False)
    for mean in torch.zeros(3), torch.ones(3):
        torch.testing.assert_close(graph(x, mean), mixed(x, mean))


def test_values_are_never_baked_in():
    x, mean = torch.from_numpy(F32), torch.zeros(3)
    for tracer in exported, by_make_fx:
        with pytest.raises(TypeError, match="mean must be constant"):
            tracer(lambda x, mean: pixprep.normalize(x, mean=mean, std=1), [x, mean])
        with pytest.raises(ValueError, match="cannot be traced"):
            tracer(pixprep.nms, [torch.rand(3, 4), mean])
    with pytest.raises(Exception, match="not_tensors_with_constant_settings"):
        compiled(pixprep.normalize)(x, mean=mean, std=1)


def test_an_exported_program_still_checks_colours():
    mask = torch.from_numpy(COLORS)
    with pytest.raises(RuntimeError, match="not in the palette"):
        exported(pixprep.decode_mask, [mask], strict=True)(mask + 1)
