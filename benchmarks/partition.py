"""The camera's nodes on one host and the supervisor on another: packet loss, then a cut cable.

It needs root, iproute2 and nftables, and takes about three minutes.
"""

from benchmarks.harness import table

SECONDS = 30  # longer than DDS waits before it forgets a silent peer
LOSSES = (0, 0.1, 1, 5)


def measure() -> str:
    from support import hosts

    report = hosts.run(SECONDS, LOSSES)
    rows = [
        (f"{percent:g}%", f"{rate * 8 / 1e6:.2f}", stops, f"{share:.0%}")
        for percent, rate, stops, share in report["losses"]
    ]
    header = ("packets lost", "Mbit/s to the robot", f"stops in {SECONDS} s", "time stopped")
    held = "still stood" if report["held"] else "WAS MOVING"
    return (
        f"{table(header, rows)}\n\nWith the cable cut, every robot stood after "
        f"{report['stop']:.2f} s and {held} {SECONDS} s later. All were back at full speed "
        f"{report['recovery']:.1f} s after it was mended."
    )
