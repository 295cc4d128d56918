"""Prints the table of ratios: `python -m benches [WORD ...]`."""

import argparse
import importlib.util
import statistics
from pathlib import Path

import tfwire
from benches import harness, inputs


def duration(seconds: float) -> str:
    scale, unit = next(
        pair for pair in [(1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")] if seconds * pair[0] >= 1
    )
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(row: harness.Row, timings: list[harness.Timing]) -> str:
    if row.peer is None:
        slowest = max(each.ours for each in timings)
        met = "" if slowest <= row.target else " (missed)"
        return f"| {row.name} | | {duration(slowest)} | | | {row.target:g} s{met} |"
    ours = statistics.geometric_mean(each.ours for each in timings)
    ratio = harness.ratio(timings)
    met = "" if ratio >= row.target else " (missed)"
    cells = [duration(ours), duration(ours * ratio), figure(ratio), f"{row.target:g}{met}"]
    return f"| {row.name} | {row.peer} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only rows whose title has one of these")
    parser.add_argument("--seconds", type=float, default=1.5, help="time for each case")
    parser.add_argument("--cases", action="store_true", help="print each input's ratio too")
    parser.add_argument("--chart", type=Path, help="draw the headline ratios in this SVG file")
    parser.add_argument("--untimed", action="store_true", help="only see that each job runs")
    options = parser.parse_args()

    print(f"Back end: {tfwire.backend}. Inputs: {inputs.ORIGIN}.\n")
    print("| Workload | Peer | tfwire | Peer's time | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    ratios = {}
    for row in harness.rows():
        if options.words and not any(word.lower() in row.title.lower() for word in options.words):
            continue
        if row.needs and not importlib.util.find_spec(row.needs):
            print(f"| {row.name} | {row.peer} | not run: needs {row.needs} | | | |")
            continue
        if options.untimed:
            for case in row.cases():
                for job in (case.ours, *case.peers):
                    job()
            print(f"| {row.name} | {row.peer or ''} | runs | | | |", flush=True)
            continue
        timings = [harness.measure(case, options.seconds) for case in row.cases()]
        print(report(row, timings), flush=True)
        if row.peer == "protobuf":
            ratios[row.name] = harness.ratio(timings)
        for each in timings if options.cases and len(timings) > 1 else []:
            peer = f"{duration(each.peer)} | {figure(each.peer / each.ours)}" if each.peer else "|"
            print(f"| - {each.label} | | {duration(each.ours)} | {peer} | |")
    if options.chart:
        from benches.chart import draw

        draw(ratios, options.chart)


main()
