# A GraphQL schema from a file. With a live endpoint, its URL alone is enough as `spec`.
spec: graphql/schema.graphql
baseUrl: $BLOG_URL
