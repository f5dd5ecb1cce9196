"""Files as people save them."""

import io
import shutil
import struct
import subprocess
import zlib

import numpy as np
from PIL import ExifTags, Image, ImageOps

from tests.tools import lacking


def photo(height, width, seed=0):
    """Shading, grain, and sharp edges of strong colour, where chroma upsampling shows."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((height, width))
    shading = 100 + 70 * np.sin(x[..., None] / [11, 17, 23]) * np.cos(y[..., None] / [13, 7, 19])
    patches = rng.integers(0, 70, (height // 5 + 1, width // 3 + 1, 3))[y // 5, x // 3]
    return Image.fromarray((shading + patches + rng.integers(0, 12, shading.shape)).astype(np.uint8))


def encoded(image, format="JPEG", orientation=None, **options):
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def by_cjpeg(image, *flags):
    """For the kinds that Pillow does not write."""
    if not shutil.which("cjpeg"):
        lacking("cjpeg is not installed (Debian: libjpeg-turbo-progs)")
    return subprocess.run(["cjpeg", *flags], input=encoded(image, "PPM"), capture_output=True, check=True).stdout


def with_segment(data, marker, body):
    return data[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + data[2:]


def as_ycck(image):
    """Adobe's segment says how the four channels are to be read."""
    data = bytearray(encoded(image.convert("CMYK")))
    data[data.index(b"Adobe") + 11] = 2
    return bytes(data)


def inked(image):
    return Image.merge("CMYK", [*image.split(), image.convert("L").rotate(180)])


def noisy(image):
    """Its blocks run to their last coefficient, with long codes and large values."""
    noise = np.random.default_rng(0).integers(0, 2, (image.height, image.width, 3), np.uint8) * 255
    noise[: image.height // 2] = np.asarray(image)[: image.height // 2]
    return Image.fromarray(noise)


KINDS = {
    **{f"4:{name}": lambda image, name=name: encoded(image, subsampling=f"4:{name}") for name in ("4:4", "2:2", "2:0")},
    **{
        f"sampled {how}": lambda image, how=how: by_cjpeg(image, "-sample", how)
        for how in ("1x2", "4x1", "4x2", "3x1", "1x4", "2x2,2x1,1x2")
    },
    "grey": lambda image: encoded(image.convert("L")),
    "grey 2x2": lambda image: by_cjpeg(image, "-grayscale", "-sample", "2x2"),
    "rgb": lambda image: encoded(image, keep_rgb=True),
    "cmyk": lambda image: encoded(inked(image)),
    "ycck": as_ycck,
    "progressive": lambda image: encoded(image, progressive=True),
    "arithmetic": lambda image: by_cjpeg(image, "-arithmetic"),
    "arithmetic progressive": lambda image: by_cjpeg(image, "-arithmetic", "-progressive"),
    "restarts": lambda image: encoded(image, restart_marker_blocks=3),
    "padded restarts": lambda image: encoded(image, restart_marker_rows=1).replace(b"\xff\xd1", b"\0\xff\xff\xd1"),
    "finest": lambda image: encoded(noisy(image), quality=100, subsampling="4:4:4"),
    "own codes": lambda image: encoded(noisy(image), quality=90, optimize=True),
    "coarsest": lambda image: encoded(image, quality=1, optimize=True),
    "mpo": lambda image: encoded(image, "MPO", save_all=True, append_images=[image.rotate(90)]),
    "video after the end": lambda image: encoded(image) + b"ftypmp42" * 50,
    "stray bytes": lambda image: encoded(image).replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
    "png": lambda image: encoded(image, "PNG"),
}


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(numbers, bits=8, kind=None, filters=(0,), interlaced=False, **chunks):
    """(H, W, C) numbers as a PNG of any kind, many of which Pillow does not write. The rows take `filters` in turn."""
    numbers = np.atleast_3d(numbers)
    height, width, channels = numbers.shape
    adam7 = (0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)
    passes = [numbers[y::down, x::across] for y, x, down, across in adam7] if interlaced else [numbers]
    rows = b"".join(filtered(part, bits, filters).tobytes() for part in passes if part.size)
    header = struct.pack(">II5B", width, height, bits, kind or (0, 4, 2, 6)[channels - 1], 0, 0, interlaced)
    bodies = {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(name.encode(), body) for name, body in bodies.items())


def filtered(numbers, bits, filters):
    each_bit = numbers[..., None].astype(int) >> np.arange(bits)[::-1] & 1
    step = max(numbers.shape[2] * bits // 8, 1)
    padded = np.pad(np.packbits(each_bit.reshape(len(numbers), -1), axis=1).astype(int), ((1, 0), (step, 0)))
    x, a, b, c = padded[1:, step:], padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    to_a, to_b, to_c = abs(b - c), abs(a - c), abs(a + b - 2 * c)
    paeth = np.where((to_a <= to_b) & (to_a <= to_c), a, np.where(to_b <= to_c, b, c))
    chosen = np.resize(filters, (len(x), 1))
    return np.hstack([chosen, (x - np.choose(chosen, [0 * x, a, b, (a + b) // 2, paeth])) % 256]).astype(np.uint8)


def tiff(width, bits, row, photometric=1, order="<", **more):
    """One row of samples. `more` gives tags by their names."""
    tags = {256: width, 257: 1, 258: bits, 259: 1, 262: photometric, 273: 8, 277: 1, 278: 1, 279: len(row)}
    tags |= {ExifTags.Base[name]: value for name, value in more.items()}
    table = b"".join(struct.pack(order + "HHIHH", tag, 3, 1, value, 0) for tag, value in sorted(tags.items()))
    start = b"II*\0" if order == "<" else b"MM\0*"
    return start + struct.pack(order + "I", 8 + len(row)) + row + struct.pack(order + "H", len(tags)) + table + bytes(4)


def by_pillow(data):
    image = Image.open(io.BytesIO(data))
    image.decodermaxblock = len(data)
    return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
