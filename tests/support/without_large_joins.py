"""The command line, with a worker that leaves large traces to the test."""

import scorestream.cli.main
from scorestream.spans.joiner import LargeJoins
from scorestream.spans.store import keeping

if __name__ == "__main__":
    LargeJoins.take_turn = lambda *_: False
    keeping._BUNDLE_BYTES = 70_000  # The tests make the limits on reading smaller too.
    scorestream.cli.main.main()
