"""Reading the limits that a team writes: shares for decisions, and for amounts as it has said."""

from ...errors import UsageError
from ...report.wording.units import Units
from ...settings import require_number, require_share, require_whole


def read_limit(name: str, value: float, units: Units, *, zero: bool = False) -> float:
    """Check a limit, and convert it to the unit of the figures."""
    if units.scale is None:
        require_share(name, value, zero=zero)
        return float(value)
    require_size(name, value, zero=zero)
    if value and units.limits_in is None:
        raise UsageError(
            f"{name}={value} has no unit. Pass Dataset(limits_in='label') if it is in the label's "
            f"own units, or Dataset(limits_in='sd') if it is in standard deviations, which makes "
            f"it {units.number(value)} in the label's units."
        )
    return units.from_argument(float(value))


def require_size(name: str, value: float, *, zero: bool = False) -> None:
    """Refuse what is no limit in any unit."""
    require_number(name, value)
    if value < 0 or (value == 0 and not zero):
        raise UsageError(f"{name} must be {'0 or more' if zero else 'above 0'}, not {value!r}.")


def require_limits(
    tolerance: float = 0, rule_out: float | None = None, rule_out_people: float | None = None
) -> None:
    """Refuse limits on a change that are wrong in any unit."""
    require_size("tolerance", tolerance, zero=True)
    if rule_out_people is not None:
        require_whole("rule_out_people", rule_out_people, 0)
    if rule_out is None:
        return
    require_size("rule_out", rule_out)
    if rule_out < tolerance:
        raise UsageError(f"rule_out ({rule_out}) cannot be below tolerance ({tolerance}).")
