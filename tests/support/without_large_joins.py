"""The command line, with a worker that leaves large traces to the test."""

import scorestream.cli.main
from scorestream.spans.joiner import LargeJoins

if __name__ == "__main__":
    LargeJoins.take_turn = lambda *_: False
    scorestream.cli.main.main()
