"""Packing whole-number weights into lanes."""

from bitquorum.spec.member import Lane, Tap


def pack(taps: list[Tap], ones: int, lanes: int, phases: int) -> tuple[Lane, ...]:
    """Share the taps and `ones` constant phases between lanes. They must not need more phases than there are.

    Every piece costs logic, so the largest weights go first and a weight is split only where no lane has room for it.
    """
    free = [phases] * lanes
    placed: list[list[Tap]] = [[] for _ in range(lanes)]
    for tap in sorted(taps, key=lambda tap: -abs(tap.weight)):
        left, sign = abs(tap.weight), 1 if tap.weight > 0 else -1
        while left:
            lane = max(range(lanes), key=lambda k: (free[k] == left, free[k]))
            piece = min(left, free[lane])
            placed[lane].append(Tap(tap.stream, sign * piece))
            free[lane] -= piece
            left -= piece
    # A lane whose idle phases are all 0 or all 1 needs no window for them.
    filled = [0] * lanes
    for lane in sorted(range(lanes), key=lambda k: -free[k]):
        if free[lane] <= ones:
            filled[lane], ones = free[lane], ones - free[lane]
    if ones:
        filled[min((k for k in range(lanes) if free[k] > filled[k]), key=lambda k: (len(placed[k]) > 1, -free[k]))] = (
            ones
        )
    # Alternate lanes start with opposite signs. All inputs share a draw, so their noise then cancels in the count.
    return tuple(
        Lane(taps=tuple(sorted(placed[k], key=lambda tap: (tap.weight > 0) ^ (k % 2))), ones=filled[k])
        for k in range(lanes)
    )
