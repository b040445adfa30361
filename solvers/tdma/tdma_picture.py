"""The solution of one system, and of a sample of all."""

import numpy as np
from maps import paint, panels
from matplotlib.figure import Figure
from result_file import Refusal, ResultFile

SOLVED, UNCERTAIN = (0, 1), 5
MOST_SYSTEMS = 512


def draw(figure: Figure, file: ResultFile, item: int | None) -> None:
    item = file.first_sound(SOLVED) if item is None else item
    place = file.place_of(item, "systems")
    if file.read("status", place) not in (*SOLVED, UNCERTAIN):
        raise Refusal(f"system {item} failed, so it has no solution; expected another --item")
    solution = file.read("solution", place)
    count = file["status"].size
    line, *others = panels(figure, 2 if count > 1 and solution.size > 1 else 1, 5, 3.8)
    line.plot(solution, marker="." if solution.size < 100 else "")
    line.set(title=f"System {item}", xlabel="row", ylabel="solution")
    for image in others:
        systems = np.arange(0, count, -(-count // MOST_SYSTEMS))
        solutions = np.array([file.read("solution", file.place_of(int(system), "systems")) for system in systems])
        paint(image, np.arange(solution.size, dtype=np.float64), systems.astype(np.float64), solutions, "solution")
        image.set(title=f"{systems.size} of {count} systems", xlabel="row", ylabel="system")
