"""What comes before and after a layer's sums, with its gradient. Rows lie one after another."""

import numpy as np

from warpzone.jit.kernels import kernel

RELU, LEAKY_RELU, SWISH, TANH, NOTHING = range(5)
LEAK, EPSILON = 0.01, 1e-5  # torch's defaults
_ANY_ORDER = {"reassoc", "contract", "nsz"}  # which lets sums become vector code
_ZERO, _ONE, _TWO = map(np.float32, (0, 1, 2))
_LEAK, _EPSILON = np.float32(LEAK), np.float32(EPSILON)
_LOG2_E, _MOST_DOUBLINGS = np.float32(1.44269504), np.float32(60)
_POWER_OF_TWO = tuple(map(np.float32, (1.3276e-3, 9.67554e-3, 5.550713e-2, 0.2402212, 0.693147, 1)))
"""A polynomial that is within 3e-7 of 2 ** x from -0.5 to 0.5."""


@kernel(fastmath={"contract"})
def _sigmoid(x: np.float32) -> np.float32:
    """A call to the C library's `exp` would keep loops from becoming vector code."""
    power = min(max(-x * _LOG2_E, -_MOST_DOUBLINGS), _MOST_DOUBLINGS)
    whole = np.rint(power)
    part, (a, b, c, d, e, f) = power - whole, _POWER_OF_TWO
    rest = ((((a * part + b) * part + c) * part + d) * part + e) * part + f
    doubled = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return _ONE / (_ONE + rest * doubled)


@kernel
def activate(kind: int, before: np.ndarray, after: np.ndarray) -> None:
    """`NOTHING` must work in place, and ReLU may."""
    if kind == RELU and before.ctypes.data == after.ctypes.data:
        for i in range(len(after)):
            after[i] = _ZERO if after[i] < 0 else after[i]
    elif kind == RELU:
        for i in range(len(after)):
            after[i] = _ZERO if before[i] < 0 else before[i]
    elif kind == LEAKY_RELU:
        for i in range(len(after)):
            after[i] = before[i] * (_ONE if before[i] > 0 else _LEAK)
    elif kind == SWISH:
        for i in range(len(after)):
            after[i] = before[i] * _sigmoid(before[i])
    elif kind == TANH:
        for i in range(len(after)):
            after[i] = _TWO * _sigmoid(_TWO * before[i]) - _ONE + _ZERO * before[i]  # keeps a NaN


@kernel
def activation_gradient(kind: int, before: np.ndarray, grads: np.ndarray, out: np.ndarray) -> None:
    if kind == RELU:
        for i in range(len(out)):
            out[i] = grads[i] * np.float32(before[i] > 0)
    elif kind == LEAKY_RELU:
        for i in range(len(out)):
            out[i] = grads[i] * (_ONE if before[i] > 0 else _LEAK)
    elif kind == SWISH:
        for i in range(len(out)):
            gate = _sigmoid(before[i])
            out[i] = grads[i] * gate * (_ONE + before[i] * (_ONE - gate))
    elif kind == NOTHING:
        for i in range(len(out)):
            out[i] = grads[i]
    else:
        for i in range(len(out)):
            gate = _sigmoid(_TWO * before[i])
            out[i] = grads[i] * _TWO * _TWO * gate * (_ONE - gate)


@kernel(fastmath=_ANY_ORDER)
def normalise(sums: np.ndarray, scales: np.ndarray) -> None:
    """Give each row a mean of 0 and a variance of 1, and note what it was multiplied by."""
    rows = sums.reshape(len(scales), -1)
    count, width = rows.shape
    for row in range(count):
        mean = square = _ZERO
        for i in range(width):
            mean += rows[row, i]
        mean /= np.float32(width)
        for i in range(width):
            square += (rows[row, i] - mean) * (rows[row, i] - mean)
        scale = scales[row] = _ONE / np.sqrt(square / np.float32(width) + _EPSILON)
        for i in range(width):
            rows[row, i] = (rows[row, i] - mean) * scale


@kernel(fastmath=_ANY_ORDER)
def stretch(sums: np.ndarray, gain: np.ndarray, shift: np.ndarray, room: np.ndarray) -> None:
    rows, out = sums.reshape(-1, len(gain)), room[: len(sums)].reshape(-1, len(gain))
    for row in range(len(rows)):
        for i in range(len(gain)):
            out[row, i] = rows[row, i] * gain[i] + shift[i]


@kernel(fastmath=_ANY_ORDER)
def normalisation_gradient(
    sums: np.ndarray,
    scales: np.ndarray,
    gain: np.ndarray,
    grad_sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Carry `grad_sums` back in place, and add the gradients of gain and shift to `totals`."""
    rows, grads = sums.reshape(-1, len(gain)), grad_sums.reshape(-1, len(gain))
    grad_shift = totals[len(gain) :]
    count, width = rows.shape
    for row in range(count):
        mean = along = _ZERO
        for i in range(width):
            totals[i] += grads[row, i] * rows[row, i]
        for i in range(width):
            grad_shift[i] += grads[row, i]
            mean += grads[row, i] * gain[i]
            along += grads[row, i] * gain[i] * rows[row, i]
        mean, along, scale = mean / np.float32(width), along / np.float32(width), scales[row]
        for i in range(width):
            grads[row, i] = scale * (grads[row, i] * gain[i] - mean - rows[row, i] * along)


@kernel
def standardise(given: np.ndarray, centre: np.ndarray, scale: np.ndarray, room: np.ndarray) -> None:
    rows, out = given.reshape(-1, len(scale)), room[: len(given)].reshape(-1, len(scale))
    for row in range(len(rows)):
        for i in range(len(scale)):
            out[row, i] = (rows[row, i] - centre[i]) * scale[i]


@kernel
def add_rows(values: np.ndarray, total: np.ndarray) -> None:
    rows = values.reshape(-1, len(total))
    for row in range(len(rows)):
        for i in range(len(total)):
            total[i] += rows[row, i]
