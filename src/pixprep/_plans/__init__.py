"""Frozen descriptions of what to compute, made from arguments, shapes and dtypes. Nothing here reads a pixel.

Every back end works from the same plans, so all of them take the same arguments and raise the same errors.
"""
