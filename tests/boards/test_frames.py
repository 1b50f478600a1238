import zlib

from hypothesis import given
from hypothesis import strategies as st

from bitquorum.boards.frames import Decoder, Frame, Kind

awkward = st.lists(st.sampled_from([0x7E, 0x7D, 0x5E, 0x5D, 0, 255]), max_size=12).map(bytes)


def test_a_frame_is_as_documented():
    check = zlib.crc32(bytes.fromhex("02 7e000000 7d")).to_bytes(4, "little")
    assert Frame(Kind.ROW, 0x7E, b"\x7d").encode() == bytes.fromhex("7e 02 7d5e000000 7d5d") + check + b"\x7e"


@given(awkward, awkward, st.integers(0, 30))
def test_a_frame_is_found_after_any_noise_and_in_any_pieces(noise, payload, cut):
    frame, decoder = Frame(Kind.ANSWER, 0x7D7E, payload), Decoder()
    stream = noise + frame.encode()
    assert [*decoder.feed(stream[:cut]), *decoder.feed(stream[cut:])] == [frame]


def test_no_flipped_bit_or_lost_byte_gives_a_frame():
    wire = Frame(Kind.ANSWER, 5, b"\x7e some answer \x7d").encode()
    for at in range(1, len(wire) - 1):
        for damage in [b"", *(bytes([wire[at] ^ 1 << bit]) for bit in range(8))]:
            assert not list(Decoder().feed(wire[:at] + damage + wire[at + 1 :]))
