"""gRPC, with messages as JSON. It needs the extra `opdex[grpc]`."""

from importlib.util import find_spec

from gateway.errors import SourceError

if not all(map(find_spec, ("grpc", "grpc_reflection", "grpc_tools"))):
    raise SourceError("gRPC needs further libraries. Run: pip install 'opdex[grpc]'")
