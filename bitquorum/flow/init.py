"""A design file to start from."""

from pathlib import Path

from bitquorum.data.signals.dataset import SignalDataset
from bitquorum.errors import InputError
from bitquorum.flow.dataset import read_any
from bitquorum.settings import design_file
from bitquorum.settings.applicability import IMPORT, ineffective
from bitquorum.settings.design import Design
from bitquorum.signals.fit import usual_recipe
from bitquorum.train import plan


def write_design(design: Design, path: Path) -> Path:
    """Write `design` with its target and task filled in from the data. An existing file is never replaced."""
    if path.exists():
        raise InputError(f"{path} exists. Move it, or choose another place with --out")
    # The file may be meant for `import`, so it keeps the settings that training has no use for.
    for_import = {key: design_file.given(design)[key] for key in ineffective(design, [IMPORT])}
    design, dataset = read_any(design_file.changed(design, dict.fromkeys(for_import)))
    found: dict[str, object] = {"data.target": dataset.schema.target_setting, "data.task": dataset.schema.task}
    if isinstance(dataset, SignalDataset):
        found |= {key: dataset.found[key] for key in ("signal.window", "signal.rate_hz")}
        usual_recipe(design_file.changed(design, dataset.found), dataset.schema)
    else:
        plan.resolve(design, dataset.schema, len(dataset.train))
    known = design_file.changed(design, for_import | found)
    heading = "A bitquorum design. A setting that is commented out has the value shown, or is chosen from the data."
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(design_file.to_toml(design_file.relative_to(known, path.parent), heading))
    return path
