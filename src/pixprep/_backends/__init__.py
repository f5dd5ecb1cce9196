"""The code that does the work. `pixprep._dispatch` chooses among it.

arrays      NumPy arrays: makes the views and the result, then calls `kernels`
kernels     the native core, or `reference` in its place
reference   the kernels in plain NumPy, which define what is right
tensors     torch and TensorFlow tensors that NumPy cannot view, in the framework's own operations
triton      fused kernels that `tensors` uses on CUDA
"""
