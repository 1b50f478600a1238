"""The real driver against the simulated board, bit by bit on the wire."""

import os
import pty
import select
import threading
import tty

import numpy as np
import pytest

from bitquorum.boards.driver import Driver
from bitquorum.boards.frames import Decoder, Frame, Kind, window
from bitquorum.data.encoding import read_rows
from bitquorum.errors import CheckError, ToolError
from bitquorum.flow import places, predict
from bitquorum.model.ensemble import Model
from bitquorum.sim.virtual_board import virtual_port
from tests.conftest import SMALL, trained_build
from tests.designs import random_words


@pytest.fixture(scope="module")
def board(small_build):
    with places.virtual_board(small_build, "verilator") as simulation:
        yield simulation


@pytest.fixture
def ensemble(small_build):
    return small_build.trained.ensemble


@pytest.fixture
def trained(small_build):
    return small_build.trained


class Faulty:
    """A port that replaces one byte in one direction."""

    def __init__(self, port, direction, at, damage):
        self._port, self._direction, self._at, self._damage = port, direction, at, damage

    def __getattr__(self, name):
        return getattr(self._port, name)

    def _carry(self, direction, data):
        if direction != self._direction:
            return data
        at, self._at = self._at, self._at - len(data)
        return data[:at] + self._damage(data[at]) + data[at + 1 :] if 0 <= at < len(data) else data

    def write(self, data):
        self._port.write(self._carry("out", data))

    def read(self):
        return self._carry("in", self._port.read())


def exchange(port, trained, rows):
    """Check that the board gives the model's answers, and return how many frames were sent again."""
    ensemble = trained.ensemble
    codes, driver = random_words(ensemble, rows), Driver(port, trained)
    assert driver.exchange(ensemble.pack_rows(codes)) == ensemble.pack_answers(Model(ensemble).answer(codes))
    return driver.resent


def test_a_hundred_rows_equal_the_model_and_stream_at_the_line_rate(board, trained, ensemble):
    with virtual_port(board) as port:
        assert exchange(port, trained, 100) == 0
        longer = max(ensemble.row_word.size, ensemble.answer_word.size)
        assert port.now() < 1.2 * 100 * len(Frame(Kind.ROW, 0, bytes(longer)).encode()) * 10 / port.baud


@pytest.mark.parametrize("length", [2550, 4000, 8192], ids=["just faster", "just slower", "much slower"])
def test_no_frame_is_sent_again_whether_the_core_is_faster_than_the_link_or_not(length, wine_csv, tmp_path):
    settings = {"stream.length": length, "stream.seeds": 1, "network.hidden": [2], "ensemble.members": 1}
    build = trained_build(wine_csv, tmp_path, SMALL | settings | {"train.steps": 20, "data.encode": "host"})
    assert (window(build.trained.ensemble, 16) > 2) == (length == 2550)
    with places.virtual_board(build, "icarus") as simulation, virtual_port(simulation) as port:
        assert exchange(port, build.trained, 8) == 0


@pytest.mark.parametrize("speed", [0.98, 1.02])
def test_a_baud_rate_that_is_off_by_two_percent_loses_nothing(speed, board, trained):
    with virtual_port(board, speed) as port:
        assert exchange(port, trained, 20) == 0


@pytest.mark.parametrize("direction", ["out", "in"])
@pytest.mark.parametrize(
    "damage", [lambda byte: bytes([byte ^ 4]), lambda _: b"", lambda _: b"\x7e", lambda byte: bytes([0x7D, 0, byte])],
    ids=["corrupted", "dropped", "false flag", "inserted"],
)  # fmt: skip
@pytest.mark.parametrize("at", [1, 25], ids=["in the greeting", "in a row"])
def test_the_link_recovers_from_a_damaged_byte(direction, damage, at, board, trained):
    with virtual_port(board) as port:
        assert exchange(Faulty(port, direction, at, damage), trained, 6) >= 1


def test_the_link_recovers_from_noise_and_a_host_that_died_in_mid_frame(board, trained, ensemble):
    rows = ensemble.pack_rows(random_words(ensemble, 3 * window(ensemble, 16), seed=9))
    with virtual_port(board) as port:
        port.write(np.random.default_rng(0).bytes(100))
        port.write(b"".join(Frame(Kind.ROW, tag, row).encode() for tag, row in enumerate(rows))[:-6] + b"\x7d")
        for _ in range(38):
            port.read()
        exchange(port, trained, 8)


def test_the_board_answers_no_damaged_or_misshapen_frame(board, ensemble):
    (row,) = ensemble.pack_rows(random_words(ensemble, 1))
    good = Frame(Kind.ROW, 1, row).encode()
    bad = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(1, len(good) - 1)]
    bad += [
        Frame(*parts).encode()
        for parts in ((Kind.ROW, 2, row[1:]), (Kind.ROW, 3, row + b"0"), (9, 4, row), (Kind.HELLO, 5, b"0"))
    ]
    with virtual_port(board) as port:
        port.write(b"".join(bad) + Frame(Kind.ROW, 6, row).encode())
        assert [frame.tag for frame in Decoder().feed(b"".join(port.read() for _ in range(300)))] == [6]


def test_a_board_with_another_design_is_refused(board, trained):
    with virtual_port(board) as port, pytest.raises(CheckError, match="holds another design"):
        Driver(port, trained.replaced(fingerprint="0123456789abcdef"))


def test_a_board_at_another_baud_rate_times_out(board, trained):
    with virtual_port(board, 1.5) as port, pytest.raises(ToolError, match="timed out"):
        Driver(port, trained)


@pytest.fixture
def terminal():
    """A pseudo-terminal: our end's descriptor, and the name that pyserial opens."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    yield ours, os.ttyname(theirs)
    os.close(ours)
    os.close(theirs)


def test_a_silent_port_times_out_with_a_clear_message(cli, build, wine_csv, terminal, monkeypatch):
    monkeypatch.setattr("bitquorum.boards.port.SerialPort.delay", 0.02)
    status, out, err = cli("predict", build.path, wine_csv, "--on", "board", "--port", terminal[1])
    assert (status, out) == (2, "")
    assert f"waiting for the board on {terminal[1]}: nothing came" in err
    assert (
        "Serial ports on this machine"
        in cli("predict", build.path, wine_csv, "--on", "board", "--port", "no-such-port")[2]
    )


def test_predict_gives_the_models_csv_through_pyserial_and_on_the_virtual_board(cli, board, build, few_wines, terminal):
    stop = threading.Event()

    def carry(port):
        while not stop.is_set():
            if select.select([terminal[0]], [], [], 0)[0]:
                port.write(os.read(terminal[0], 4096))
            os.write(terminal[0], port.read())

    expected = cli("predict", build.path, few_wines)[1]
    with virtual_port(board) as port:
        (cable := threading.Thread(target=carry, args=(port,))).start()
        try:
            status, out, err = cli("predict", build.path, few_wines, "--on", "board", "--port", terminal[1], "--check")
        finally:
            stop.set()
            cable.join()
    assert (status, out) == (0, expected)
    assert "All 30 answers equal" in err
    assert cli("predict", build.path, few_wines, "--on", "virtual-board")[:2] == (0, expected)


def test_check_names_the_first_wrong_row(build, wine_csv):
    codes = read_rows(wine_csv, build.trained.encoding, build.design.data).words
    model = Model(build.trained.ensemble)
    batches = [model.answer(codes[:100]), model.answer(codes[100:])]
    batches[1].score[4, 0, 1, 2] ^= 1
    with pytest.raises(CheckError, match="row 105 differs from the model: score of member 1, class 2"):
        list(predict.checked(build, codes, batches))
