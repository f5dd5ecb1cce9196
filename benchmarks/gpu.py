"""The CUDA kernels beside torch.compile and the memory floor: python -m benchmarks.gpu

Each job is also written in torch's own operations, as a careful user would, and compiled. The floor is a copy that
moves as many bytes as the job reads and writes. The target: ahead of torch.compile, and within 1.25x of the floor.
"""

import argparse
import statistics
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from torch.utils.benchmark import Timer

import pixprep
from benchmarks import inputs

MOST_OVER_FLOOR = 1.25


class Job(NamedTuple):
    name: str
    ours: Callable[..., torch.Tensor]
    theirs: Callable[..., torch.Tensor]
    operands: tuple[torch.Tensor, ...]


def jobs(count: int, side: int, device: str) -> Iterator[Job]:
    def tensor(array: Any, dtype: Any = torch.float32) -> torch.Tensor:
        return torch.tensor(array, dtype=dtype, device=device)

    mean, std = (tensor(values)[:, None, None] for values in (inputs.MEAN, inputs.STD))
    frames = tensor(inputs.pixels((count, side, side, 3)), torch.uint8)
    yield Job(
        "to_tensor",
        lambda x: pixprep.to_tensor(x, "imagenet"),
        lambda x: ((x.permute(0, 3, 1, 2) / 255 - mean) / std).contiguous(),
        (frames,),
    )
    images = frames.permute(0, 3, 1, 2).contiguous() / 255
    yield Job(
        "normalize", lambda x: pixprep.normalize(x, "imagenet", layout="chw"), lambda x: (x - mean) / std, (images,)
    )
    theta = tensor(inputs.warp_matrix("turn")).expand(count, 2, 3)
    yield Job(
        "grid_sample",
        pixprep.grid_sample,
        lambda x, grid: functional.grid_sample(x, grid, align_corners=False),
        (images, functional.affine_grid(theta, images.shape, False)),
    )
    yield Job(
        "affine_sample",
        pixprep.affine_sample,
        lambda x, theta: functional.grid_sample(x, functional.affine_grid(theta, x.shape, False), align_corners=False),
        (images, theta),
    )
    colors, labels = tensor(pixprep.VOC.colors, torch.uint8), tensor(pixprep.VOC.labels, torch.uint8)
    table = torch.full((2**24,), 255, dtype=torch.uint8, device=device)

    def packed(x: torch.Tensor) -> torch.Tensor:
        return x[..., 0].int() | x[..., 1].int() << 8 | x[..., 2].int() << 16

    table[packed(colors)] = labels
    mask = colors[frames[..., 0].int() % len(colors)]
    yield Job("decode_mask", lambda x: pixprep.decode_mask(x, unknown=255), lambda x: table[packed(x)], (mask,))


def seconds(job: Job, backend: str, least: float) -> list[float]:
    """Ours, the compiled one's and the floor's: medians over turns. The timer waits for the GPU."""
    compiled, result = torch.compile(job.theirs, fullgraph=True, backend=backend), job.ours(*job.operands)
    torch.testing.assert_close(result, compiled(*job.operands), rtol=0, atol=1e-3)
    source = result.new_zeros(sum(x.nbytes for x in (*job.operands, result)) // 2, dtype=torch.uint8)
    target = torch.empty_like(source)
    calls = lambda: job.ours(*job.operands), lambda: compiled(*job.operands), lambda: target.copy_(source)
    timers = [Timer("call()", globals={"call": call}) for call in calls]
    turns = [[timer.blocked_autorange(min_run_time=least).median for timer in timers] for _ in range(3)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def report(count: int, side: int, device: str, backend: str = "inductor", least: float = 0.3) -> Iterator[str]:
    yield f"| {count}x3x{side}x{side} | pixprep | torch.compile over ours | Ours over the floor | Target |"
    yield "|---|--:|--:|--:|---|"
    for job in jobs(count, side, device):
        ours, compiled, floor = seconds(job, backend, least)
        verdict = "met" if ours < compiled and ours <= MOST_OVER_FLOOR * floor else "missed"
        yield f"| `{job.name}` | {ours * 1e6:,.0f} µs | {compiled / ours:.2f}x | {ours / floor:.2f}x | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--batch", type=int, default=64, help="default: %(default)s")
    parser.add_argument("--side", type=int, default=640, help="default: %(default)s")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("torch finds no CUDA device")
    warnings.filterwarnings("error", "pixprep's Triton kernels")  # or this would time what stands in for them
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    for line in report(options.batch, options.side, "cuda"):
        print(line, flush=True)


if __name__ == "__main__":
    main()
