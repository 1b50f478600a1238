"""The core as a part of a user's own Amaranth design."""

from amaranth import Cat, Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.trained import Trained
from bitquorum.circuit.words import Word
from bitquorum.hdl.cores.ensemble import core_of
from bitquorum.hdl.cores.loader import LOAD_PORTS
from bitquorum.hdl.logic.layouts import word_layout


class CoreComponent(wiring.Component):
    """A trained ensemble in the `sync` domain. It is the circuit of `core.v`, and has the same timing.

    Ports
    -----
    rows: The stream of rows. Each is a struct that has a code for every input, under the input's `Schema.fields` name.
    answers: The stream of their answers, in order. Each is a struct with the fields that the datasheet lists.
    load, loaded, weights: Only a reloadable core has these. `load` is the stream of the bytes of `weights.bin`, each
        a struct of `byte` and `last`. The other two are as in `core.v`.
    learning: Only a core that learns has this. It is a struct of `learn`, `read`, `neuron` and `part`, which is
        taken with each row.
    """

    def __init__(self, trained: Trained) -> None:
        self._ensemble = trained.ensemble
        row = data.StructLayout(dict.fromkeys(trained.encoding.fields, trained.encoding.bits))
        answer = word_layout(trained.ensemble.answer_word)
        ports = {"rows": In(stream.Signature(row)), "answers": Out(stream.Signature(answer))}
        if fields := trained.ensemble.shape.learning_fields:
            ports["learning"] = In(word_layout(Word.of(*fields)))
        super().__init__(ports | (LOAD_PORTS if trained.ensemble.is_reloadable else {}))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = core_of(self._ensemble)
        m.d.comb += [
            core.rows.payload.eq(Cat(self.rows.payload, self.learning if self._ensemble.learns else Cat())),
            core.rows.valid.eq(self.rows.valid),
            self.rows.ready.eq(core.rows.ready),
        ]
        wiring.connect(m, core.answers, wiring.flipped(self.answers))
        if self._ensemble.is_reloadable:
            wiring.connect(m, wiring.flipped(self.load), core.load)
            m.d.comb += [self.loaded.eq(core.loaded), self.weights.eq(core.weights)]
        return m
