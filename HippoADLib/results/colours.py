"""Colours, as red, green and blue from 0 to 255. All can be told apart with colour blindness."""

SIDE_COLOURS = {"left": (255, 176, 0), "right": (0, 190, 255)}
# From the most negative value through zero to the most positive.
DIVERGING = ((20, 70, 190), (110, 170, 240), (255, 255, 255), (250, 150, 80), (190, 20, 20))
# Where those colours end on a deviation map, so that a healthy surface is pale.
DEVIATION_LIMIT_Z = 4.0
NOT_SEEN = (115, 115, 115)
# For the lines of a plot (Okabe and Ito).
LINES = (
    (0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0), (0, 0, 0),
    (86, 180, 233),
)  # fmt: skip
# Lines whose names mean something: high risk must not get the green that the third line would.
NAMED_LINES = {"low": LINES[0], "middle": LINES[4], "high": (190, 20, 20), "censored": LINES[5]}
# From the smallest value to the largest.
SEQUENTIAL = ((50, 20, 100), (40, 110, 150), (50, 180, 120), (250, 230, 50))


def line_colours(names: list[str]) -> dict[str, tuple[float, ...]]:
    """From 0 to 1. Lines of one kind share a colour."""
    kinds = list(dict.fromkeys(map(kind_of_line, names)))
    colours = {kind: NAMED_LINES.get(kind, LINES[n % len(LINES)]) for n, kind in enumerate(kinds)}
    return {name: tuple(part / 255 for part in colours[kind_of_line(name)]) for name in names}


def kind_of_line(name: str) -> str:
    """Its name without the number of its fold."""
    kind, _, number = name.rpartition(" ")
    return kind if kind and number.isdecimal() else name
