"""The columns that a system names for itself: in `features=`, or as its model was fitted."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ...cleaning.plan import Plan
from ...cleaning.table import LazyFrame, Step, Table
from ...data.parsed import ParsedData
from ...errors import UsageError, listing
from ...models.model import Model
from .specs import SystemSpec

Names = tuple[Hashable, ...]


@dataclass(frozen=True)
class Features:
    """How a side's columns differ from the dataset's. Sides with equal ones share a cleaning."""

    named: Names | None = None
    """These take the place of the dataset's features."""
    further: Names = ()
    selection: "Selection | None" = None

    @classmethod
    def of(cls, spec: SystemSpec, model: Model, data: ParsedData, opened: Names) -> "Features":
        """Gather what a system says. `opened` are the open columns that it is to read."""
        if isinstance(spec.cleaning, Plan):  # its columns were chosen when it was made
            return cls()
        if spec.features is not None:
            return cls._stated(spec, spec.features, model, data)
        fitted = _fitted_names(model, data)
        made = tuple(name for name in fitted if name not in data.raw.columns)
        if model.is_frozen:  # it takes its own columns, which the cleaning has to work on too
            needed = [name for name in fitted if name in data.open_columns]
            return cls(further=(*needed, *made, *opened))
        if not (fitted and spec.keeps_fitted_columns) or data.named_features is not None:
            return cls(further=opened)
        fitted = tuple(name for name in fitted if name not in data.ignored)
        if not made:
            return cls(fitted, opened)
        return cls(None, (*fitted, *opened), Selection(fitted, opened, is_final=False))

    @classmethod
    def _stated(cls, spec: SystemSpec, names: Names, model: Model, data: ParsedData) -> "Features":
        if not names or data.label in names:
            raise UsageError("System(features=...) needs at least one column, and not the label.")
        names = tuple(dict.fromkeys(names))
        selection = Selection(
            names,
            needs_all="features" not in spec.unsaid,
            hides_others=model.reads_all_columns,
        )
        if all(name in data.raw.columns for name in names):
            return cls(names, (), selection)
        # The cleaning makes some of them, and may need any of the dataset's features for that.
        return cls(tuple(dict.fromkeys([*data.features.columns, *names])), (), selection)

    def given_to(self, data: ParsedData) -> ParsedData:
        """Make the data whose features the side's cleaning works on."""
        if self.named is not None:
            data = data.with_only(self.named)
        return data.with_features(self.further) if self.further else data

    def ending(self, plan: Plan) -> Plan:
        """Have a plan end by selecting the model's columns."""
        if self.selection is None:
            return plan
        if not plan.per_split:
            return replace(plan, start=self.selection.among(plan.start, plan.name))
        *earlier, last = plan.per_split
        return replace(plan, per_split=[*earlier, _Selecting(last, self.selection)])


def _fitted_names(model: Model, data: ParsedData) -> Names:
    """List the columns that an estimator was fitted on, as the source spells those that it has."""
    # LightGBM keeps names with underscores for spaces, and all boosters keep them as text.
    known: dict[Hashable, Hashable] = {str(n).replace(" ", "_"): n for n in data.raw.columns}
    known |= {name: name for name in data.raw.columns}
    names = (known.get(name, name) for name in getattr(model, "feature_names", None) or ())
    return tuple(name for name in names if name != data.label)


@dataclass(frozen=True)
class Selection:
    """Makes the named columns of a cleaned table its only features."""

    names: Names
    opened: Names = ()
    is_final: bool = True
    """Whether added columns are settled too. If not, a table that lacks a name stays as it is."""
    needs_all: bool = False
    """Whether a name that the table lacks is an error. An inherited one is left out."""
    hides_others: bool = False
    """Whether the model would take other columns from the table."""

    def among(self, table: Table, cleaning: str) -> Table:
        if table.wide is not None:
            return table
        found = self._found(table, (*self.names, *self.opened))
        if absent := [name for name in self.names if not found[name]]:
            if self.needs_all or (self.is_final and not any(found.values())):
                raise UsageError(
                    f"System(features=...) names {listing(absent)}, which the table lacks after "
                    f"{cleaning}. It has {table.listing(table.raw_names)}."
                )
            if not self.is_final:
                return table
        chosen = dict.fromkeys(source for sources in found.values() for source in sources)
        added = [name for name in (*table.features, *table.open_columns) if name not in chosen]
        added = [name for name in added if name not in table.data.raw.columns]
        table = replace(
            table, features=table.tidy(chosen), open_columns=() if self.is_final else tuple(added)
        )
        return _without_other_columns(table) if self.hides_others else table

    @staticmethod
    def _found(table: Table, names: Sequence[Hashable]) -> dict[Hashable, list[Hashable]]:
        """Find each name's column, or else the features that took its place."""
        sources = {source: source for source in table.raw_names}
        sources |= {now: source for source, now in table.raw_names.items()}
        found = {name: [sources[name]] if name in sources else [] for name in names}
        wanted = set(names)
        for name in table.features.columns:
            replaced = table.replaced.get(name, frozenset())
            for source in replaced if replaced <= wanted else ():
                found[source].append(name)
        return found


def _without_other_columns(table: Table) -> Table:
    kept = {name: table.raw_names[name] for name in (*table.features, *table.label_columns)}
    return replace(table, raw_names=kept, get_raw=LazyFrame(lambda: table.raw[list(kept.values())]))


@dataclass(frozen=True)
class _Selecting:
    step: Step
    selection: Selection

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def is_thread_safe(self) -> bool:
        return getattr(self.step, "is_thread_safe", False)

    def apply(self, table: Table) -> Table:
        return self.selection.among(self.step.apply(table), self.name)
