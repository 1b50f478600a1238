"""The core whose weights can be replaced while it runs."""

from collections.abc import Callable

from amaranth import Module
from amaranth.lib import wiring

from bitquorum.circuit.ensemble import Ensemble
from bitquorum.hdl.cores.core import Core
from bitquorum.hdl.cores.loader import LOAD_PORTS, Loader
from bitquorum.hdl.logic.loaded import Loaded


class ReloadableCore(Core):
    """An `inner` core beside its loader. It has the loader's ports too, and takes rows only while `loaded` is set."""

    def __init__(self, ensemble: Ensemble, inner: Callable[[Ensemble, Loaded], Core]) -> None:
        self._inner = inner
        super().__init__(ensemble, **LOAD_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.loader = loader = Loader(self._ensemble)
        m.submodules.inner = inner = self._inner(self._ensemble, loader.outputs)
        wiring.connect(m, wiring.flipped(self.load), loader.load)
        wiring.connect(m, inner.answers, wiring.flipped(self.answers))
        wiring.connect(m, inner.probe, wiring.flipped(self.probe))
        m.d.comb += [
            inner.rows.payload.eq(self.rows.payload),
            inner.rows.valid.eq(self.rows.valid & loader.loaded),
            self.rows.ready.eq(inner.rows.ready & loader.loaded),
            loader.accepted.eq(self.rows.valid & self.rows.ready),
            self.loaded.eq(loader.loaded),
            self.weights.eq(loader.weights),
        ]
        return m
