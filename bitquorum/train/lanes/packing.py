"""Packing whole-number weights into lanes."""

from bitquorum.circuit.lanes.layer import Lane, Tap


def _subsets(taps: list[Tap], room: int) -> dict[int, list[Tap]]:
    """Choose taps for each number of phases up to `room` that they can fill, preferring the first listed."""
    ways: dict[int, list[Tap]] = {0: []}
    for tap in taps:
        for used, chosen in list(ways.items()):
            if used + abs(tap.weight) <= room and used + abs(tap.weight) not in ways:
                ways[used + abs(tap.weight)] = [*chosen, tap]
    return ways


def _cut(tap: Tap, size: int) -> tuple[Tap, Tap]:
    piece = size if tap.weight > 0 else -size
    return Tap(tap.stream, piece), Tap(tap.stream, tap.weight - piece)


def pack(taps: list[Tap], ones: int, lanes: int, phases: int) -> tuple[Lane, ...]:
    """Share the taps and `ones` constant phases between lanes. They must not need more phases than there are.

    Every piece of a lane costs about a LUT. So a weight is cut in two only where whole ones cannot fill a lane, and a
    lane's idle phases are all 1 or all 0 where they can be.
    """
    left, packed = list(taps), []
    zeros = lanes * phases - sum(abs(tap.weight) for tap in taps) - ones
    for k in range(lanes):
        left.sort(key=lambda tap: -abs(tap.weight))
        if left and abs(left[0].weight) > phases:
            left[:1] = _cut(left[0], phases)
        room = phases - (abs(left[0].weight) if left else 0)
        ways = {room - used: chosen for used, chosen in _subsets(left[1:], room).items()}
        # Use up one kind of idle phase at once if that can be done, and otherwise leave as few as possible.
        finishing = [idle for idle in ways if idle in (ones, zeros)] if ones and zeros else []
        idle = min(finishing or ways)
        lane = left[:1] + ways[idle]
        for tap in lane:
            left.remove(tap)
        if idle > ones + zeros:
            piece, left[0] = _cut(left[0], idle)
            lane, idle = [*lane, piece], 0
        filled = 0 if idle != ones and idle <= zeros else min(ones, idle)
        ones, zeros = ones - filled, zeros - (idle - filled)
        # Alternate lanes start with opposite signs. All inputs share a draw, so their noise then cancels in the count.
        negative, positive = [tap for tap in lane if tap.weight < 0], [tap for tap in lane if tap.weight > 0]
        packed.append(Lane(taps=positive + negative if k % 2 else negative + positive, ones=filled))
    return tuple(packed)
