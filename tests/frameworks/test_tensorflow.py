"""What is particular to TensorFlow: tapes, static shapes and immutable tensors."""

import numpy as np
import pytest

import pixprep
from tests.kernels.support import optional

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
