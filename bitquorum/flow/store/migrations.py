"""How `ensemble.json` and `report.json` of each released format become the current one.

A migration works on plain JSON and uses none of the records in `circuit`, so it stays correct however those change. It
runs each time that a build is opened, and leaves the folder as it is.
"""

from collections.abc import Callable
from hashlib import sha256
from math import sqrt
from typing import Any

from pydantic_core import to_json

from bitquorum.record import digest

Document = dict[str, Any]

FORMAT = 3


def _format_1_names(document: Document) -> Document:
    """Compute the hashes that format 1 did not store. Its reports, held-out rows and bitstreams hold them."""
    ensemble, table = (sha256(to_json(document[part])).hexdigest() for part in ("ensemble", "table"))
    band = document["band"]
    shown = f"Band({', '.join(f'{name}={value!r}' for name, value in band.items())})" if band else "None"
    return {"identity": digest(ensemble, table, shown.encode()), "fingerprint": ensemble[:16]}


def _from_format_1(document: Document) -> Document:
    names = _format_1_names(document)
    design, table, ensemble = document["design"], document["table"], document["ensemble"]
    design["train"]["margin"] = design["train"]["margin"] or 1
    design["data"] |= {"scaling": "linear", "group": False}
    design["network"]["neuron"] = "lanes"
    for member in ensemble["members"]:
        member["kind"] = "lanes"
        for layer in member["layers"]:
            for neuron in layer["neurons"]:
                neuron["bias"] = neuron.pop("floor")
    if document["band"]:
        task = {"kind": "regress", "coverage": design["ensemble"]["coverage"], **document["band"]}
        ensemble["voter"]["kind"] = "quantiles"
    else:
        design["ensemble"]["review_share"] = 0
        logit_scale = 15 / sqrt(design["network"]["lanes"][-1]) / design["train"]["margin"]
        task = {"kind": "classify", "labels": table["labels"], "logit_scale": logit_scale}
    return names | {"design": design, "table": table, "ensemble": ensemble, "task": task}


def _from_format_2(document: Document) -> Document:
    for member in document["ensemble"]["members"]:
        if member["kind"] != "lanes":
            del member["dropout"]
    document["design"]["data"]["encode"] = "host"
    encoding = document["encoding"] = document.pop("table")
    if encoding.pop("unlabelled", False):  # A novelty detector had a made-up target as its last column.
        encoding |= {"task": "novelty", "target": [], "columns": encoding["columns"][:-1]}
        document["task"]["kind"] = document["design"]["data"]["task"] = "novelty"
    return document


_TO_NEXT_FORMAT: dict[int, Callable[[Document], Document]] = {1: _from_format_1, 2: _from_format_2}


def migrated(written: int, document: Document) -> Document:
    """Bring a document of format `written` up to the current format."""
    for each in range(written, FORMAT):
        document = _TO_NEXT_FORMAT[each](document)
    return document


def migrated_report(report: Document) -> Document:
    """Bring a report of any released format up to date. What no step measures any more is kept as a note."""
    conversion = report.get("conversion") or {}
    losses, worst = conversion.pop("layer_losses", None), conversion.pop("worst_layer", None)
    if losses:
        note = f"Pruning and rounding each layer alone lost {', '.join(map(str, losses))}. The worst is layer {worst}"
        report["training"]["notes"].append(note)
    routed = [report, *(report.get("boards") or {}).values(), *(report.get("bus_synthesis") or {}).values()]
    for counts in filter(None, [report.get("estimate"), *(each.get("resources") for each in routed)]):
        counts.setdefault("cells", max(counts["luts"], counts["ffs"]))
    return report
