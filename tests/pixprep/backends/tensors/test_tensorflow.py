"""What is particular to TensorFlow: tapes, static shapes and immutable tensors."""

import numpy as np
import pytest

import pixprep
from tests.pixprep.support import optional

tf = optional("tensorflow")


def test_a_tape_sees_through():
    image = tf.Variable(tf.fill((4, 4, 3), 0.5))
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(pixprep.resize_to_tensor(image, 2, "box", mode="tf"))
    np.testing.assert_allclose(tape.gradient(total, image), np.full((4, 4, 3), 0.5))


def test_a_graph_learns_the_results_shape():
    def shape_after(function):
        spec = tf.TensorSpec((None, None, None, 3), tf.uint8)
        return tf.function(function).get_concrete_function(spec).structured_outputs.shape.as_list()

    assert shape_after(lambda x: pixprep.resize_to_tensor(x, 256, crop=224)) == [None, 3, 224, 224]
    assert shape_after(lambda x: pixprep.letterbox(x, 64, out_layout="hwc")[0]) == [None, 64, 64, 3]


def test_a_whole_detector_path_in_one_graph():
    @tf.function(input_signature=[tf.TensorSpec((None, None, 3), tf.uint8)])
    def detect(frame):
        _, placement = pixprep.letterbox(frame, 64)
        return pixprep.decode_detections(tf.constant([[[32.0, 32, 8, 8, 1, 1]]]), placement=placement)[0]

    assert detect(tf.zeros((64, 128, 3), tf.uint8)).numpy().tolist() == [[56, 24, 72, 40, 1, 0]]


def test_floats_out_of_range_raise_in_a_graph():
    with pytest.raises(tf.errors.InvalidArgumentError, match="max_value"):
        tf.function(pixprep.to_tensor)(tf.fill((2, 2, 3), 200.0))


def test_what_it_cannot_do():
    image = tf.zeros((2, 2, 3))
    with pytest.raises(TypeError, match="out= cannot be used with TensorFlow"):
        pixprep.to_tensor(image, out=np.zeros((3, 2, 2), np.float32))
    for shape, message in ((None, None, None), "channel count"), (None, "unknown number of axes"):
        with pytest.raises(ValueError, match=message):
            tf.function(lambda x: pixprep.to_tensor(x)).get_concrete_function(tf.TensorSpec(shape))


def test_every_dtype_reaches_the_native_core():
    for dtype in tf.bool, tf.uint16, tf.int64, tf.float16:
        result = pixprep.resize(tf.ones((2, 2), dtype), 3, "nearest")
        assert result.dtype == dtype and result.numpy().all()
    assert pixprep.to_tensor(tf.zeros((0, 2, 3)), dtype=tf.float16).dtype == tf.float16


def in_graph(function, *arrays):
    specs = [tf.TensorSpec((None,) * min(array.ndim, 2) + array.shape[2:], array.dtype) for array in arrays]
    return tf.function(function, input_signature=specs)(*arrays)


def test_unknown_sizes_are_still_checked():
    wide, tall = np.zeros((4, 6, 3), np.uint8), np.zeros((6, 4, 3), np.uint8)
    _, placements = in_graph(lambda a, b: pixprep.letterbox([a, b], 8), wide, tall)
    assert [int(placement.width) for placement in placements] == [8, 5]
    with pytest.raises(tf.errors.InvalidArgumentError, match="differ in length"):
        in_graph(lambda i, v: pixprep.densify(i, v, (4,)), np.arange(3), np.ones(1))
    with pytest.raises(TypeError, match="must be constant"):
        in_graph(lambda x: pixprep.resize(x, tf.shape(x)[:2] // 2), wide)
    assert in_graph(lambda i: pixprep.densify(i, [1, 2], (2,)), np.arange(2)).numpy().tolist() == [1, 2]
    assert in_graph(lambda x: pixprep.resize([x, tf.constant(wide)], 2), wide).shape == (2, 2, 3, 3)
    assert in_graph(lambda x: pixprep.as_batch(x, (tf.shape(x)[0], -1)), wide).shape == (4, 18)


def test_a_box_keeps_its_ties_in_a_graph():
    image = np.random.default_rng(0).random((27, 34, 1), np.float32)
    result = in_graph(lambda x: pixprep.resize(x, (14, 9), "box"), image)
    np.testing.assert_allclose(result, pixprep.resize(image, (14, 9), "box"), atol=1e-6)


def test_autograph_has_no_complaint(caplog):
    tf.data.Dataset.from_tensors(tf.zeros((4, 4, 3), tf.uint8)).map(lambda x: pixprep.letterbox(x, 5))
    assert "AutoGraph" not in caplog.text
