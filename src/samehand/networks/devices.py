"""Where the networks run, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from samehand.errors import SamehandError


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def half_precision() -> torch.dtype | None:
    """The 16-bit type in which this device computes natively, if it has one."""
    if device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if native else None


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, half_precision(), enabled=half_precision() is not None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Repeatable random numbers and kernels, without disturbing the caller's own."""
    gpus = [torch.cuda.current_device()] if device().type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.manual_seed(seed)
        yield


@contextmanager
def memory_advice(batch: int) -> Iterator[None]:
    """Turn running out of memory into a message that names the setting to lower."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # PyTorch has an exception of its own for a GPU's memory, and none for a CPU's.
        ran_out = isinstance(error, MemoryError | torch.cuda.OutOfMemoryError)
        if not (ran_out or "DefaultCPUAllocator" in str(error)):
            raise
        raise SamehandError(
            f"The network ran out of memory with batches of {batch} patches. Lower that, as in "
            f"--option batch={max(4, batch // 4)}; in a study, also use fewer --workers."
        ) from None
