"""Runs the pipelines of torchvision and timm on our kernels. Importing a module of this package may import torch.

Note [The library's own code]
A step is not written again here. The library's own code runs, and so draws its parameters and checks its arguments as
it always does, but on a stand-in for the image. A stand-in has a size and a mode, and notes down what is done to it in
a `LazyImage`, which decodes and computes only when pixels are needed, and only those.

    lazy.py           the pixels: what is pending on an image, and the kernels that carry it out
    images.py         the stand-in for a PIL image, which becomes a real one if anything else is asked of it
    tensors.py        the stand-in for a tensor, and v2's kernels for it
    substitutes.py    what runs in place of the library's functions that a stand-in cannot see through
    rebinding.py      copies of the library's functions that call those substitutes. The library itself is not changed
    generators.py     the random generators of one sample under `iter_batches`
    steps.py          a pipeline, and which of its steps run that way
    entry.py          what `accelerate` and `describe` make of a transform or a dataset
"""
