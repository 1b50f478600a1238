"""The ports that a core has, however it is built."""

from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl.layouts import array, word_layout
from bitquorum.spec.ensemble import Ensemble


class Core(wiring.Component):
    """An ensemble in hardware. `spec.clocks.Clocks` gives its timing.

    Ports
    -----
    rows: The stream of rows, each of which is an array of codes.
    answers: The stream of their answers, in order. Each is a struct with the fields of `Ensemble.answer_word`.
    probe: Each pass's scores as they go to the voter, for checking. Left unconnected, it costs nothing.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble, sizes = ensemble, ensemble.scores
        super().__init__(
            {
                "rows": In(stream.Signature(array(ensemble.bits, ensemble.inputs))),
                "answers": Out(stream.Signature(word_layout(ensemble.answer_word))),
                "probe": Out(stream.Signature(array(sizes.bits, sizes.members, sizes.outputs), always_ready=True)),
            }
        )
