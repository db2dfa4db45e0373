"""Products with a frozen matrix, by product.c. It needs a C compiler and AVX2, and uses AVX-512 with VNNI where there is that."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

LENGTH = 32000


@cache
def library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        built = folder + "/product.so"
        flags = ["-O3", "-march=native", "-fno-strict-aliasing", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, Path(__file__).with_name("product.c"), "-o", built, "-lm"], check=True)
        return ctypes.CDLL(built)


class Matrix:
    """A matrix whose sides are multiples of 64, in panels of columns with its rows taken in pairs, and a bias."""

    def __init__(self, values: Tensor, bias: Tensor | None = None) -> None:
        self.rows, self.columns = values.shape
        self.bias = torch.zeros(self.columns) if bias is None else bias.contiguous()
        self.factors = (values.norm(dim=0) / LENGTH).clamp(min=1e-20)
        codes = (values / self.factors).round().short()
        width = library().panel_width()
        self.packed = codes.reshape(self.rows // 2, 2, self.columns // width, width).permute(2, 0, 3, 1).contiguous()

    def applied_to(self, x: Tensor) -> Tensor:
        """x times the matrix, plus the bias."""
        x = x.contiguous()
        out = torch.empty(len(x), self.columns)
        pointers = (ctypes.c_void_p(tensor.data_ptr()) for tensor in (out, x, self.packed, self.factors, self.bias))
        library().product(*pointers, len(x), self.rows, self.columns)
        return out
