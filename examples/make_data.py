"""Writes pets.tfrecord and logs/, the made-up data that the docs read."""

import math
from pathlib import Path

import tfwire

HERE = Path(__file__).parent
START = 1_700_000_000

tfwire.examples.write(
    HERE / "pets.tfrecord",
    {
        "id": range(6),
        "name": ["Ada", "Bo", None, "Dot", "Eli", "Fig"],
        "tricks": [["sit", "roll"], [], ["sit"], [], ["fetch"], ["sit", "stay"]],
        "weight": [4.2, 31.5, 12.0, 3.25, 22.5, 8.0],
    },
)

for run, steps, gap in [("train", range(100), 0.0), ("eval", range(9, 100, 10), 0.1)]:
    folder = HERE / "logs" / run
    folder.mkdir(parents=True, exist_ok=True)
    with tfwire.records.Writer(folder / f"events.out.tfevents.{START}.example") as writer:
        writer.write(tfwire.Event(wall_time=START, file_version="brain.Event:2"))
        for step in steps:
            loss = 2 * math.exp(-step / 30) + gap
            event = tfwire.Event(wall_time=START + step, step=step)
            event.summary.value.add(tag="loss", simple_value=loss)
            event.summary.value.add(tag="accuracy", simple_value=1 - loss / 3)
            if step == 99:
                histogram = {
                    "min": -1,
                    "max": 1,
                    "num": 8,
                    "bucket_limit": [0, 1],
                    "bucket": [3, 5],
                }
                event.summary.value.add(tag="weights", histo=histogram)
            writer.write(event)
