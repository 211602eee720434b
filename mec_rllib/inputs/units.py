"""Numbers as people type them: `3e-4`, `8 Mbps`, `10 Wh`, `-100 dBm`."""

import re
from functools import cache
from typing import Any

from mec_rllib.errors import InputError

_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d\s.,].{0,30})")
_UNIT = re.compile(r"[^\W\d]+(?:/[^\W\d]+)?")  # pint would evaluate whole expressions
_PER = re.compile(r"\s*/\s*|\s+per\s+", re.IGNORECASE)
_INFORMATION = re.compile(r"([kmgt]i?|kilo|mega|giga|tera)?(bits?|bytes?|b)(ps)?", re.IGNORECASE)
# A flop or an instruction is a cycle.
_HERTZ = re.compile(r"([kmgtp]?)(hz|flops|ips|(?:flop|cycle|instruction)s?/s(?:ec|econd)?)", re.IGNORECASE)


def quantity(value: Any, unit: str) -> Any:
    """`value` in `unit`, if it is text with a unit of its own. Anything else is left to be validated."""
    if isinstance(value, bool):
        raise InputError("expected a number")
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        match = _NUMBER_AND_UNIT.fullmatch(value.strip().replace("−", "-"))
    if not match:
        hint = "; write it with a decimal point and no separators" if "," in value else ""
        raise InputError(f"expected a number{hint}")
    return convert(float(match[1]), match[2], unit)


def convert(amount: float, given_unit: str, unit: str) -> float:
    import pint

    compact = _PER.sub("/", given_unit.strip())
    if not _UNIT.fullmatch(compact):
        raise InputError(f"{given_unit!r} is not a unit")
    if compact.endswith("BPS"):
        raise bits_or_bytes(compact)
    try:
        given = _registry().Quantity(amount, _spelled_out(compact))
        return float(given.to(_spelled_out(unit)).magnitude)
    except pint.DimensionalityError:
        raise InputError(f"{given_unit!r} is the wrong kind of unit; expected {unit or 'none'}") from None
    except pint.PintError, OverflowError, ValueError:
        raise InputError(f"{given_unit!r} is not a known unit") from None


def bits_or_bytes(unit: str) -> InputError:
    """Capitals throughout hide whether a B was a b."""
    prefix = unit.partition("B")[0].replace("K", "k").replace("I", "i")
    return InputError(f"{unit!r} could be {prefix}bit/s or {prefix}B/s")


def _spelled_out(unit: str) -> str:
    """To pint, `Mb` is a megabarn, `KB` is nothing and `mbps` a thousandth of a bit a second."""
    if match := _HERTZ.fullmatch(unit):
        return match[1].upper().replace("K", "k") + "Hz"
    amount, slash, period = unit.partition("/")
    if match := _INFORMATION.fullmatch(amount):
        prefix = match[1] or ""
        prefix = prefix.lower() if len(prefix) > 2 or prefix in "kK" else prefix.capitalize()
        is_byte = match[2] == "B" or match[2].lower().startswith("byte")
        return prefix + ("octet_" if is_byte else "bit_") + ("/s" if match[3] else "") + slash + period.lower()
    return unit


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    # pint's own bit has no dimension, so that it would take 8 MHz for 8 Mbit/s.
    registry.define("bit_ = [data]")
    registry.define("octet_ = 8 * bit_")
    return registry


def prefix_for(amount: float) -> tuple[str, float]:
    """The one under which the amount is from 1 to 1000, with its size."""
    prefixes = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3, "": 1.0, "m": 1e-3, "µ": 1e-6}
    return next(((prefix, size) for prefix, size in prefixes.items() if size <= amount < 1e3 * size), ("", 1.0))


def with_prefix(amount: float, unit: str) -> str:
    """As in `20 Mbit/s` and `5 ms`."""
    prefix, size = prefix_for(amount)
    return f"{amount / size:.4g} {prefix}{unit}"
