import gc

# With torch and TensorFlow imported, each full collection walks millions of objects.
gc.set_threshold(20_000)
