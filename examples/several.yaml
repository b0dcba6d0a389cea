# Several kinds of API behind one search, each with its own settings.
apis:
  shop:
    spec: $SHOP_URL/openapi.json
    writes: ask
  blog:
    spec: graphql/schema.graphql
    baseUrl: $BLOG_URL
    readOnly: true
  parcels:
    spec: grpc/shop/v1/parcels.proto
    baseUrl: $PARCELS_URL
    auth: {type: bearer, token: $PARCELS_TOKEN}
