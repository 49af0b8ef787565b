"""Fast, accurate reductions of NumPy and Dask arrays.

Most functions have the name and the arguments of one in NumPy, SciPy or Bottleneck. Each reads
NumPy arrays and DLPack tensors in place, and leaves out a masked array's masked elements. Given a
Dask array, it returns a lazy one.

>>> import lanefold
>>> lanefold.nanmean([[1.0, float("nan")], [2.0, 4.0]], axis=1)
array([1., 3.])
"""

from ._distances import cdist, nearest
from ._extremes import argmax, argmin, max, min, nanargmax, nanargmin, nanmax, nanmin
from ._moving import move_max, move_mean, move_median, move_min, move_std, move_sum, move_var
from ._native import VERSION, get_num_threads, instruction_set, set_num_threads
from ._normalize import layer_norm, log_softmax, rms_norm, softmax
from ._scans import cumprod, cumsum, nancumprod, nancumsum
from ._segments import reduce_groups, reduce_slices
from ._selection import median, nanmedian, nanquantile, quantile, top_k
from ._statistics import average, logsumexp, mean, nanmean, nanstd, nanvar, norm, std, var
from ._totals import all, any, count_nonzero, nanprod, nansum, prod, sum

__version__ = VERSION

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "average",
    "cdist",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "get_num_threads",
    "instruction_set",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "median",
    "min",
    "move_max",
    "move_mean",
    "move_median",
    "move_min",
    "move_std",
    "move_sum",
    "move_var",
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "nearest",
    "norm",
    "prod",
    "quantile",
    "reduce_groups",
    "reduce_slices",
    "rms_norm",
    "set_num_threads",
    "softmax",
    "std",
    "sum",
    "top_k",
    "var",
]
