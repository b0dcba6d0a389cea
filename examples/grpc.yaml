# gRPC from a .proto file. With reflection, `spec: grpc://host:port` alone is enough.
spec: grpc/shop/v1/parcels.proto
baseUrl: $PARCELS_URL
auth: {type: bearer, token: $PARCELS_TOKEN}
