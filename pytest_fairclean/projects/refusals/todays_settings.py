"""Refusing a baseline that runs a ref's code under a setting from today's."""

from collections.abc import Iterator
from typing import Any

from ...data.parsed import ParsedData
from ...errors import UsageError
from ...evaluation.systems.specs import SystemSpec
from ..authors import Authors
from ..recipe import Recipe
from .origins import commits_in
from .todays_values import UNKNOWN, Place, TodaysModules

_CUT_OFFS = "threshold", "selection_rate"


def refuse_todays_settings(data: ParsedData, baseline: SystemSpec) -> None:
    """Refuse a setting that may have had another value at the baseline's commit."""
    model = baseline.settings.model
    recipe = model if isinstance(model, Recipe) else None
    for commit, work_tree in commits_in(baseline).items():
        if recipe:
            today = TodaysModules(work_tree, commit, recipe.authors, recipe.include)
        else:
            today = TodaysModules(work_tree, commit, Authors())
        for setting, value, places in _settings_of(data, baseline, today):
            if changed := today.first_changed(value, places):
                raise _was_different(setting, *changed)
            is_inherited = recipe and setting in recipe.inherited and setting in _CUT_OFFS
            is_own = value is getattr(baseline.given, setting, None)
            if is_inherited and is_own and not (places or today.authors.wrote(value)):
                raise UsageError(
                    f"{setting}={value!r} is computed or read from a file, so it may have been "
                    "different at the baseline's commit, and that change would not be judged. "
                    f"Say what it was there, as in at(ref, {setting}={value!r})."
                )


def _settings_of(
    data: ParsedData, baseline: SystemSpec, today: TodaysModules
) -> Iterator[tuple[str, Any, list[Place]]]:
    """Yield each setting's name and value, with the places at which today's modules hold it."""
    given = [(name, getattr(baseline.cut_off, name)) for name in _CUT_OFFS]
    if isinstance(recipe := baseline.settings.model, Recipe):
        steps = {"train": recipe.train, "predict": recipe.predict}
        given += [(name, step) for name, step in steps.items() if isinstance(step, str)]
        # Python shares each text of one character, so its identity says nothing.
        given += [("env", value) for value in recipe.env.values() if len(value) > 1]
    elif (stated := getattr(baseline.given, "features", None)) is not None:
        given.append(("features", stated))
    else:  # the Dataset keeps a copy of its list
        for place, held in today.held if data.named_features else ():
            are_names = isinstance(held, list | tuple) and all(isinstance(n, str) for n in held)
            if are_names and tuple(held) == data.named_features:
                yield "features", held, [place]
    for name, value in given:
        if value is not None:
            yield name, value, today.places_of(value)


def _was_different(setting: str, place: Place, then: Any) -> UsageError:
    if then is UNKNOWN:
        past = "cannot be read at its commit, so a change"
        advice = "write out for the baseline what it was there"
    else:
        # Commands and variables may hold secrets.
        was = repr(then) if setting in (*_CUT_OFFS, "features") else "different"
        past = f"was {was} at its commit, so that change"
        advice = f"give the baseline {'' if setting == 'env' else f'{setting}='}{place.code}"
    return UsageError(
        f"The baseline would run with today's {place}, which {past} would not be judged. "
        f"State {setting}= on both sides, and {advice}."
    )
