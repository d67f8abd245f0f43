"""Chooses where PyTorch computes and in which precision, and explains a lack of memory."""

import ctypes
import platform
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

# PyTorch's CPU allocator, oneDNN and CUDA's libraries report it as a plain RuntimeError.
OUT_OF_MEMORY = re.compile(
    "(out of|allocate|not enough) memory|ALLOC_FAILED|bad_alloc|could not create a primitive$"
)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def card() -> str | None:
    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


def missing_gpu() -> str | None:
    if torch.cuda.is_available():
        return None
    if torch.backends.cuda.is_built():
        return "PyTorch finds no GPU: check the driver with nvidia-smi."
    return "This PyTorch is a CPU build: install one for CUDA, as pytorch.org/get-started says."


def has_bfloat16() -> bool:
    """Return whether the device has bfloat16 instructions. Emulated, it is slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def arithmetic() -> str:
    """Name the library and the processor, which together decide how sums are rounded."""
    unit = card() or f"{torch.backends.cpu.get_cpu_capability()} × {torch.get_num_threads()}"
    return f"{torch.__version__} on {unit}"


def store_by_column(network: torch.nn.Module) -> None:
    """On a CPU, store dense weights by column. oneDNN would otherwise reorder them at each use."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear) and layer.weight.is_cpu:
            layer.weight.data = layer.weight.data.T.contiguous().T


def computing_in(dtype: torch.dtype) -> AbstractContextManager[Any]:
    """Return the context in which a forward pass computes in this type, as fast as it can."""
    if dtype == torch.bfloat16:  # A captured step cannot use the cache of cast weights.
        return torch.autocast(device().type, dtype, cache_enabled=False)
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    if has_avx512 and device().type == "cpu" and not torch.is_grad_enabled():
        return _OneDnnLinear()
    return nullcontext()


class _OneDnnLinear(torch.overrides.TorchFunctionMode):
    """Sends dense layers to oneDNN. PyTorch's default, MKL, leaves AVX-512 unused on AMD."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3:
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))


def release_memory() -> None:
    """Hand freed memory back to the system. glibc would hold on to more after every fit."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or bool(OUT_OF_MEMORY.search(str(error)))


@contextmanager
def explaining_memory_errors(encoder: str) -> Iterator[None]:
    """Turn every report of a lack of memory into a `MemoryError` of one sentence."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise MemoryError(
            f"There is too little memory left for {encoder}: try fewer --jobs, a smaller "
            "encoder or a lower max_tokens."
        ) from None
