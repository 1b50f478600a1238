"""A RISC-V CPU runs firmware that asks a core over Wishbone, in simulation. `make riscv` runs this.

It trains a small ensemble on scikit-learn's wines, compiles firmware.c against its core.h, simulates soc.v, and checks
each answer against `predict`'s. It needs a RISC-V compiler: `apt install gcc-riscv64-unknown-elf`, or on macOS
`brew install riscv64-elf-gcc`.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pythondata_cpu_picorv32
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from bitquorum import EnsembleClassifier
from bitquorum.sim.simulators import simulator

HERE = Path(__file__).parent.resolve()
DECIMALS = 3


def find_tools() -> str:
    """Return what the names of the compiler's tools start with."""
    for prefix in ("riscv64-unknown-elf-", "riscv64-elf-", "riscv32-unknown-elf-", "riscv-none-elf-"):
        if shutil.which(f"{prefix}gcc"):
            return prefix
    sys.exit("No RISC-V compiler is on PATH. Install one with `apt install gcc-riscv64-unknown-elf`.")


def compile_firmware(tools: str, rows: pd.DataFrame, folder: Path) -> None:
    """Write the rows as whole numbers into rows.h, and make firmware.hex."""
    lines = (", ".join(map(str, row)) for row in (rows * 10**DECIMALS).round().astype(int).to_numpy())
    (folder / "rows.h").write_text(
        f"static const int8_t decimals[] = {{{', '.join([str(DECIMALS)] * rows.shape[1])}}};\n"
        f"static const int32_t digits[][BITQUORUM_CORE_INPUTS] = {{{', '.join(f'{{{line}}}' for line in lines)}}};\n"
    )
    options = "-march=rv32i -mabi=ilp32 -O2 -std=c99 -Wall -Wextra -Werror -ffreestanding -nostdlib -I. -o firmware.elf"
    layout = "-Wl,--section-start=.start=0,-Ttext=0x1000"
    subprocess.run([f"{tools}gcc", *options.split(), layout, HERE / "firmware.c", "-lgcc"], cwd=folder, check=True)
    subprocess.run([f"{tools}objcopy", "-O", "binary", "firmware.elf", "firmware.bin"], cwd=folder, check=True)
    image = (folder / "firmware.bin").read_bytes()
    np.savetxt(folder / "firmware.hex", np.frombuffer(image + bytes(-len(image) % 4), "<u4"), fmt="%08x")


def simulate(folder: Path) -> list[str]:
    """Return the lines that the firmware printed for its answers."""
    sources = [HERE / "soc.v", "core.v", "wishbone.v", pythondata_cpu_picorv32.data_file("picorv32.v")]
    verilate = ["verilator", "--binary", "-j", "0", "-Wno-fatal", "-Wno-lint", "--top-module", "soc", *sources]
    env = os.environ | simulator("verilator").env(os.environ) | {"MAKEFLAGS": ""}
    subprocess.run([*verilate, "-MAKEFLAGS", "OBJCACHE="], cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)
    printed = subprocess.run(["obj_dir/Vsoc"], cwd=folder, check=True, capture_output=True, text=True, timeout=600)
    return [line for line in printed.stdout.splitlines() if line.startswith("answer ")]


def main() -> None:
    tools, folder, wine = find_tools(), Path("build/riscv"), load_wine(as_frame=True)
    train, test, train_labels, _ = train_test_split(
        wine.data.round(DECIMALS), wine.target_names[wine.target], random_state=0
    )
    print("Training, and writing core.v, wishbone.v and core.h")
    ensemble = EnsembleClassifier(hidden=[8], members=3, length=64, source="lfsr").fit(train, train_labels)
    ensemble.save(folder)
    ensemble.verilog(bus="wishbone")
    print("Compiling the firmware, and simulating")
    compile_firmware(tools, test[list(ensemble.trained_.encoding.sources)], folder)
    seen = simulate(folder)
    print("       label, review, out of range", *seen, sep="\n")
    table = ensemble.predict_table(test)
    if seen != [f"answer {row.prediction} {row.review} {row.out_of_range}" for row in table.itertuples()]:
        sys.exit("The firmware's answers DIFFER from predict's.")
    print(f"All {len(seen)} answers equal predict's.")


if __name__ == "__main__":
    main()
