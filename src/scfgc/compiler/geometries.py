"""The geometry that a distance is measured to. Only a grammar with one imports shapely."""

import json
from functools import lru_cache
from importlib import import_module
from typing import Any


@lru_cache(16)
def read_geometries(text: str) -> tuple[Any, ...]:
    """Return the points, lines and polygons of WKT or GeoJSON, or raise ValueError with the cause."""
    shapely = import_module("shapely")

    # GEOS reads nested collections by recursion, with no limit of its own.
    if text.upper().count("GEOMETRYCOLLECTION") > 100:
        raise ValueError("it has over 100 collections")
    try:
        if text.lstrip().startswith("{"):
            pending = [shapely.geometry.shape(each) for each in _unwrapped(json.loads(text))]
        else:
            pending = [shapely.from_wkt(text)]
    except (
        shapely.errors.ShapelyError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        NotImplementedError,
        OverflowError,
    ) as error:
        raise ValueError(f"it is neither WKT nor GeoJSON ({str(error).strip()})") from error
    found = []
    for each in pending:
        if hasattr(each, "geoms"):
            pending += each.geoms
        elif not each.is_valid:
            raise ValueError(f"a {each.geom_type} is not valid ({shapely.is_valid_reason(each)})")
        elif not each.is_empty:
            found.append(each)
    if not found:
        raise ValueError("it is empty")
    return tuple(found)


def _unwrapped(document: Any) -> list[Any]:
    features = document["features"] if document["type"] == "FeatureCollection" else [document]
    return [own for each in features if (own := each.get("geometry", each)) is not None]
