"""Fused kernels for CUDA tensors. A program takes a block of pixels from one image, in all its channels."""
