"""`boards.frames` in gateware. Bytes are at least 160 clocks apart, so each step can take its time."""

from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from bitquorum.boards.frames import CHECK_BYTES, ESCAPE, FLAG, FLIP, HEADER_BYTES, TAG_BYTES, Kind
from bitquorum.hdl.logic.pipeline import register


class _Unescaped(NamedTuple):
    flag: Value
    """A pulse says that a frame has ended, and that another may start."""
    plain: Value
    """A pulse says that `byte` is the next one of a frame."""
    byte: Value


def _unescaped(m: Module, byte: Value, valid: Value) -> _Unescaped:
    """Sort the bytes from the wire into flags and the bytes of frames, one clock later."""
    flag, escape, plain, escaped = Signal(), Signal(), Signal(), Signal()
    m.d.sync += [flag.eq(valid & (byte == FLAG)), escape.eq(valid & (byte == ESCAPE))]
    m.d.sync += plain.eq(valid & (byte != FLAG) & (byte != ESCAPE))
    with m.If(flag | escape | plain):
        m.d.sync += escaped.eq(escape)
    return _Unescaped(flag, plain, register(m, Mux(escaped, byte ^ FLIP, byte), "plain_byte"))


class Loads(wiring.Component):
    """Passes the bytes of a LOAD frame straight to a core's load port, which checks them.

    Each byte is held until the next shows whether it is the last. So a frame that is cut short ends at the next flag.
    """

    def __init__(self) -> None:
        port = {"tdata": Out(8), "tlast": Out(1), "tvalid": Out(1), "tready": In(1)}
        super().__init__({"byte": In(8), "valid": In(1)} | port)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        flag, plain, byte = _unescaped(m, self.byte, self.valid)
        is_first, is_load, is_held, held = Signal(), Signal(), Signal(), Signal(8)
        with m.If(self.tready):
            m.d.sync += self.tvalid.eq(0)
        with m.If(is_held & (plain | flag)):
            m.d.sync += [self.tdata.eq(held), self.tlast.eq(flag), self.tvalid.eq(1)]
        with m.If(flag):
            m.d.sync += [is_first.eq(1), is_load.eq(0), is_held.eq(0)]
        with m.Elif(plain):
            m.d.sync += [is_first.eq(0), is_load.eq(is_load | is_first & (byte == Kind.LOAD))]
            m.d.sync += [held.eq(byte), is_held.eq(is_load)]
        return m


class Requests(wiring.Component):
    """Holds one intact request, with `hello` or `row` set, until a pulse on `done`.

    Any other frame is dropped with a pulse on `dropped`, as is one that arrives while a request is held.
    """

    byte: Signal
    valid: Signal
    done: Signal
    hello: Signal
    row: Signal
    tag: Signal
    payload: Signal
    dropped: Signal

    def __init__(self, row_bytes: int) -> None:
        outputs = {"hello": Out(1), "row": Out(1), "tag": Out(8 * TAG_BYTES), "payload": Out(8 * row_bytes)}
        super().__init__({"byte": In(8), "valid": In(1), "done": In(1), "dropped": Out(1)} | outputs)

    def elaborate(self, platform: object) -> Module:
        m, row_bytes = Module(), len(self.payload) // 8
        m.submodules.crc = crc = CRC32_ETHERNET(data_width=8).create()
        flag, plain, byte = _unescaped(m, self.byte, self.valid)
        m.d.comb += [crc.data.eq(byte), crc.valid.eq(plain), crc.start.eq(flag)]

        longest = HEADER_BYTES + row_bytes + CHECK_BYTES
        length, spoilt = Signal(range(longest + 2)), Signal()
        held, header = self.hello | self.row, Signal(8 * HEADER_BYTES, reset_less=True)
        in_header = register(m, length < HEADER_BYTES, "in_header")
        in_payload = register(m, (length >= HEADER_BYTES) & (length < HEADER_BYTES + row_bytes), "in_payload")
        full = register(m, length == longest, "full")
        with m.If(plain):
            with m.If(held | full):
                m.d.sync += spoilt.eq(1)
            with m.Else():
                m.d.sync += length.eq(length + 1)
        kept, payload = register(m, byte, "kept"), Signal.like(self.payload, reset_less=True)
        for word, is_its_turn in ((header, in_header), (payload, in_payload)):
            with m.If(register(m, plain & ~held & is_its_turn, "shift")):
                m.d.sync += word.eq(Cat(word[8:], kept))
        m.d.comb += [self.tag.eq(header[8:]), self.payload.eq(payload)]

        intact = register(m, crc.match_detected, "checked") & ~spoilt
        is_hello = register(m, (header[:8] == Kind.HELLO) & (length == HEADER_BYTES + CHECK_BYTES), "is_hello") & intact
        is_row = register(m, header[:8] == Kind.ROW, "is_row") & full & intact
        begun = register(m, length != 0, "begun") | spoilt
        m.d.sync += self.dropped.eq(flag & begun & ~is_hello & ~is_row)
        m.d.sync += [
            self.hello.eq(self.hello & ~self.done | flag & is_hello),
            self.row.eq(self.row & ~self.done | flag & is_row),
        ]
        with m.If(flag):
            m.d.sync += [length.eq(0), spoilt.eq(0)]
        return m


class Replies(wiring.Component):
    """Takes `length` bytes of `body` on a pulse on `load`, which may come only while `idle`, and sends their frame."""

    body: Signal
    length: Signal
    load: Signal
    idle: Signal
    byte: Signal
    send: Signal
    busy: Signal

    def __init__(self, body_bytes: int) -> None:
        inputs = {"body": In(8 * body_bytes), "length": In(range(body_bytes + 1)), "load": In(1), "busy": In(1)}
        super().__init__(inputs | {"idle": Out(1, init=1), "byte": Out(8), "send": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ETHERNET(data_width=8).create()
        body, left, advance = Signal.like(self.body, reset_less=True), Signal.like(self.length), Signal()
        with m.If(register(m, advance, "shift") | self.load):
            m.d.sync += body.eq(Mux(self.load, self.body, body >> 8))
        with m.If(self.load):
            m.d.sync += [left.eq(self.length), self.idle.eq(0)]
        check, checks_left, current = Signal(8 * CHECK_BYTES, reset_less=True), Signal(CHECK_BYTES), Signal(8)
        special, more = register(m, (current == FLAG) | (current == ESCAPE), "special"), register(m, left != 0, "more")
        m.d.comb += [crc.data.eq(current), crc.valid.eq(advance), crc.start.eq(self.idle)]
        m.d.sync += [self.send.eq(0), advance.eq(0)]
        free = ~self.busy & ~self.send

        with m.FSM():
            with m.State("open"), m.If(~self.idle & free):
                m.d.sync += [self.byte.eq(FLAG), self.send.eq(1), checks_left.eq(-1)]
                m.next = "wait"
            # Each byte takes long enough for the shift and the CRC of the last one to be done.
            with m.State("wait"), m.If(free):
                m.next = "pick"
            with m.State("pick"):
                m.next = "look"
                with m.If(more):
                    m.d.sync += [current.eq(body[:8]), left.eq(left - 1), advance.eq(1)]
                with m.Elif(checks_left[0]):
                    m.d.sync += [current.eq(check[:8]), checks_left.eq(checks_left >> 1)]
                with m.Else():
                    m.d.sync += [self.byte.eq(FLAG), self.send.eq(1), self.idle.eq(1)]
                    m.next = "open"
            with m.State("look"):
                m.next = "send"
            with m.State("send"):
                m.d.sync += [self.byte.eq(Mux(special, ESCAPE, current)), self.send.eq(1)]
                m.d.sync += check.eq(Mux(checks_left[-1], crc.crc, check >> 8))
                m.next = "wait"
                with m.If(special):
                    m.next = "flip"
            with m.State("flip"), m.If(free):
                m.d.sync += [self.byte.eq(current ^ FLIP), self.send.eq(1)]
                m.next = "wait"
        return m
