# mypy: ignore-errors
"""The kernels. Triton compiles this source itself, and reads an annotation as a type of its own.

Images are (N, C, H, W) with strides in items. Offsets are int64.
"""

import triton
import triton.language as tl


@triton.jit
def _pixels(height, width, BLOCK: tl.constexpr):
    """This program's image, rows and columns, and which of those exist."""
    blocks = tl.cdiv(height * width, BLOCK)
    pixel = tl.program_id(0) % blocks * BLOCK + tl.arange(0, BLOCK)
    image = (tl.program_id(0) // blocks).to(tl.int64)
    return image, (pixel // width).to(tl.int64), (pixel % width).to(tl.int64), pixel < height * width


@triton.jit
def _divide(a, b):
    # Triton's own float32 division is approximate.
    return tl.math.div_rn(a, b) if a.dtype == tl.float32 else a / b


@triton.jit
def _clip(x, low, high):
    """NaN gives `low`."""
    return tl.where(x >= low, tl.where(x <= high, x, high), low)


@triton.jit
def _round(x):
    """Half to even."""
    down = tl.floor(x)
    odd = down - 2 * tl.floor(down * 0.5)
    return tl.where((x - down > 0.5) | ((x - down == 0.5) & (odd == 1)), down + 1, down)


@triton.jit
def convert(
    source, source_steps, target, target_steps, terms, height, width,
    CHANNELS: tl.constexpr, SWAP: tl.constexpr, DIVIDE: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    image, row, column, live = _pixels(height, width, BLOCK)
    source += image * source_steps[0] + row * source_steps[2] + column * source_steps[3]
    target += image * target_steps[0] + row * target_steps[2] + column * target_steps[3]
    for index in tl.range(0, CHANNELS, loop_unroll_factor=4):
        c = tl.cast(index, tl.int64)
        x = tl.load(source + (tl.where(c < 3, 2 - c, c) if SWAP else c) * source_steps[1], live)
        x = x.to(terms.dtype.element_ty) - tl.load(terms + 3 * c)
        factor = tl.load(terms + 3 * c + 1)
        x = _divide(x, factor) if DIVIDE else x * factor
        tl.store(target + c * target_steps[1], x.to(target.dtype.element_ty), live)


@triton.jit
def _along_matrix(theta, step, row, column, height, width, size, ALIGN: tl.constexpr, REAL: tl.constexpr):
    """One coordinate, in source pixels, from one row of a matrix."""
    span = tl.cast(size - ALIGN, tl.float64)
    across, down = tl.cast(width - ALIGN, tl.float64), tl.cast(height - ALIGN, tl.float64)
    a = tl.load(theta).to(tl.float64) * span * tl.minimum(across, 1) / tl.maximum(across, 1)
    b = tl.load(theta + step).to(tl.float64) * span * tl.minimum(down, 1) / tl.maximum(down, 1)
    c = tl.load(theta + 2 * step).to(tl.float64) * span
    origin = (span + ALIGN - 1) * 0.5 + (c - a * (width - 1) - b * (height - 1)) * 0.5
    return column.to(REAL) * a.to(REAL) + (b * row.to(tl.float64) + origin).to(REAL)


@triton.jit
def _padded(position, size, TAPS: tl.constexpr, PADDING: tl.constexpr, ALIGN: tl.constexpr):
    """The first tap's index, and the position's fraction."""
    last = tl.cast(size - 1, position.dtype)
    if PADDING == "reflection":
        period = tl.maximum(2 * (last + 1 - ALIGN), 1)
        distance = tl.abs(position + (1 - ALIGN) * 0.5)
        folded = distance - tl.floor(_clip(_divide(distance, period), 0, 2**30)) * period
        position = tl.where(folded < period - folded, folded, period - folded) - (1 - ALIGN) * 0.5
    beyond: tl.constexpr = 3 if PADDING == "zeros" else TAPS // 4
    position = _clip(position, -beyond, last + beyond)
    base = _round(position) if TAPS == 1 else tl.floor(position)
    return base.to(tl.int32) - TAPS // 4, position - base


@triton.jit
def _held(index, size, PADDING: tl.constexpr, ALIGN: tl.constexpr):
    """A tap's index within the image, and whether to read it."""
    if PADDING == "reflection":
        index = tl.maximum(index, ALIGN - 1 - index)
        index = tl.minimum(index, 2 * size - 1 - ALIGN - index)
    held = tl.minimum(tl.maximum(index, 0), size - 1)
    return held.to(tl.int64), (held == index) | (PADDING != "zeros")


@triton.jit
def _blend(taps, t):
    """Differences from one tap, which are exactly 0 on a constant image."""
    if len(taps) == 1:
        value = taps[0]
    elif len(taps) == 2:
        value = taps[0] + (taps[1] - taps[0]) * t
    else:
        outer = t * (1 - t) * -0.75
        value = taps[1] + (taps[3] - taps[1]) * (outer * t) + (taps[0] - taps[1]) * (outer * (1 - t))
        value += (taps[2] - taps[1]) * (t * (t * (1.5 - t * 1.25) + 0.75))
    return value


@triton.jit
def sample(
    source, source_steps, places, place_steps, target, target_steps, fill, source_height, source_width, height, width,
    CHANNELS: tl.constexpr, AFFINE: tl.constexpr, TAPS: tl.constexpr, PADDING: tl.constexpr, ALIGN: tl.constexpr,
    CEILING: tl.constexpr, REAL: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    image, row, column, live = _pixels(height, width, BLOCK)
    places += image * place_steps[0]
    if AFFINE:
        x = _along_matrix(places, place_steps[2], row, column, height, width, source_width, ALIGN, REAL)
        y = _along_matrix(
            places + place_steps[1], place_steps[2], row, column, height, width, source_height, ALIGN, REAL
        )
    else:
        point = places + row * place_steps[1] + column * place_steps[2]
        x = (tl.load(point, live, 0).to(REAL) + 1) * (tl.cast(source_width - ALIGN, REAL) * 0.5) - (1 - ALIGN) * 0.5
        y = tl.load(point + place_steps[3], live, 0).to(REAL)
        y = (y + 1) * (tl.cast(source_height - ALIGN, REAL) * 0.5) - (1 - ALIGN) * 0.5
    left, tx = _padded(x, source_width, TAPS, PADDING, ALIGN)
    top, ty = _padded(y, source_height, TAPS, PADDING, ALIGN)
    outside = tl.load(fill)
    target += image * target_steps[0] + row * target_steps[2] + column * target_steps[3]
    for index in range(CHANNELS):
        c = tl.cast(index, tl.int64)
        plane = source + image * source_steps[0] + c * source_steps[1]
        rows = ()
        for j in tl.static_range(TAPS):
            tap_row, row_inside = _held(top + j, source_height, PADDING, ALIGN)
            taps = ()
            for i in tl.static_range(TAPS):
                tap_column, column_inside = _held(left + i, source_width, PADDING, ALIGN)
                address = plane + tap_row * source_steps[2] + tap_column * source_steps[3]
                tap = tl.load(address, live & row_inside & column_inside, outside)
                taps += (tap if TAPS == 1 else tap.to(REAL),)
            rows += (_blend(taps, tx),)
        value = _blend(rows, ty)
        if CEILING:
            value = _round(_clip(value, 0, CEILING))
        tl.store(target + c * target_steps[1], value.to(target.dtype.element_ty), live)


@triton.jit
def decode_mask(
    source, source_steps, target, target_steps, entries, labels, fine, multiplier, unknown, height, width,
    BITS: tl.constexpr, PROBES: tl.constexpr, RAISES: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Clears `fine` where the native kernel would report a pixel. The table is a ColorTable."""
    image, row, column, live = _pixels(height, width, BLOCK)
    source += image * source_steps[0] + row * source_steps[2] + column * source_steps[3]
    color, good = tl.zeros([BLOCK], tl.int64), live
    for c in tl.static_range(3):
        value = tl.load(source + c * tl.cast(source_steps[1], tl.int64), live, 0).to(tl.int64)
        color |= (value & 255) << 8 * c
        good &= (value >> 8) == 0
    home = (color * multiplier & 0xFFFFFFFF) >> (32 - BITS)
    label, found = tl.zeros([BLOCK], tl.int32) + unknown, tl.zeros([BLOCK], tl.int1)
    for probe in range(PROBES):
        match = ~found & ((tl.load(entries + home + probe) & 0xFFFFFF) == color)
        label = tl.where(match, tl.load(labels + home + probe), label)
        found |= match
    if RAISES:
        good &= found
    tl.store(fine + 0 * row, 0, live & ~good)
    target += image * target_steps[0] + row * target_steps[2] + column * target_steps[3]
    tl.store(target, label.to(target.dtype.element_ty), live)
