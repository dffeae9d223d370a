"""Read a recipe and its variants from TOML."""

import tomllib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from postwarden.models.errors import SettingError
from postwarden.models.files.columns import USUAL_COLUMNS, Columns
from postwarden.training.adapting.recipe import AdaptRecipe
from postwarden.training.recipe import Learner, Recipe

RECIPES = Path(__file__).with_name("recipes")


def load_adapt_recipe(name_or_path: str) -> AdaptRecipe | None:
    """None unless it has an [adapt] section: any other recipe is for `load_recipe`."""
    path, table = _read(name_or_path)
    return _checked(AdaptRecipe, table, f"recipe {path}") if "adapt" in table else None


def load_recipe(
    name_or_path: str, variant: str | None = None, vectors: Path | None = None, columns: Columns = USUAL_COLUMNS
) -> list[Recipe]:
    """The recipe, then its variants; or else the one variant. The last two arguments apply to each."""
    path, table = _read(name_or_path)
    changes = table.pop("variants", {})
    if type(changes) is not dict or not all(type(each) is dict for each in changes.values()):
        raise SettingError(f"recipe {path}: each variant must be a section, such as [variants.NAME]")
    if variant and variant not in changes:
        raise SettingError(f"recipe {path} has no variant {variant}: it has {', '.join(changes) or 'none'}")
    recipes = [_checked(Recipe, _with_whole_candidates(table), f"recipe {path}")]
    for name in [variant] if variant else changes:
        where, own = f"recipe {path}, variant {name}", {"name": f"{recipes[0].name}-{name}", "title": name}
        recipes.append(_checked(Recipe, _with_whole_candidates(_changed(table, own | changes[name], where)), where))
    if len({recipe.title for recipe in recipes}) < len(recipes):
        raise SettingError(f"recipe {path}: two titles are the same, and the card needs one for each variant")
    if columns != USUAL_COLUMNS:
        recipes = [replace(recipe, data=replace(recipe.data, columns=columns)) for recipe in recipes]
    recipes = recipes[1:] if variant else recipes
    if vectors and not (recipes[0].gru and recipes[0].gru.vectors):
        raise SettingError(f"recipe {path} has no [gru.vectors], and would ignore --vectors: leave it out")
    return [_with_vectors(recipe, vectors) for recipe in recipes]


def _read(name_or_path: str) -> tuple[Path, dict[str, Any]]:
    packaged = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = packaged.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise SettingError(f"no recipe {name_or_path}: give a TOML file, or one of {', '.join(sorted(packaged))}")
    try:
        return path, tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise SettingError(f"recipe {path} is not valid TOML: {error}") from None


def _changed(table: dict[str, Any], changes: dict[str, Any], where: str) -> dict[str, Any]:
    """A table of changes may have `without`: the keys to take out of its twin."""
    without = changes.get("without", [])
    if type(without) is not list or not all(type(key) is str and key in table for key in without):
        raise SettingError(f"{where}: without must be a list of keys that the recipe has in that section")
    changed = {key: value for key, value in table.items() if key not in without}
    for key, value in changes.items():
        if type(value) is dict and type(changed.get(key)) is dict:
            changed[key] = _changed(changed[key], value, where)
        elif key != "without":
            changed[key] = value
    return changed


def _with_whole_candidates(table: dict[str, Any]) -> dict[str, Any]:
    """A candidate takes the keys that it leaves out from the stacker."""
    match table:
        case {"stacker": {"candidates": [*candidates]} as stacker} if all(type(each) is dict for each in candidates):
            shared = {key.name: stacker[key.name] for key in fields(Learner) if key.name in stacker}
            return table | {"stacker": stacker | {"candidates": [shared | each for each in candidates]}}
    return table


def _checked[Kind: (Recipe, AdaptRecipe)](kind: type[Kind], table: dict[str, Any], where: str) -> Kind:
    try:
        return TypeAdapter(kind).validate_python(table)
    except ValidationError as error:
        first = error.errors()[0]
        parts = (where, ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, "))
        raise SettingError(": ".join(filter(None, parts))) from None


def _with_vectors(recipe: Recipe, file: Path | None) -> Recipe:
    if not (file and recipe.gru and recipe.gru.vectors):
        return recipe
    return replace(recipe, gru=replace(recipe.gru, vectors=replace(recipe.gru.vectors, file=str(file.absolute()))))
