"""`phoenix`, without its gRPC server, which listens on every address whatever PHOENIX_HOST says."""

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def _stay_closed(self):
    """Phoenix's own switch for this also makes the whole server read-only."""


if __name__ == "__main__":
    GrpcServer.__aenter__ = _stay_closed
    main()
