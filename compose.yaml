# SPEC=https://example.com/openapi.json CLIENT_KEY=... API_TOKEN=... docker compose up
services:
  opdex:
    build:
      context: .
      args:
        SPEC: ${SPEC:?the URL of an API description}
    environment:
      OPDEX_CLIENT_KEY: ${CLIENT_KEY:?the key that clients must send}
      OPDEX_AUTH_TOKEN: ${API_TOKEN:-}
      OPDEX_STATE: redis://redis:6379
    ports: ["127.0.0.1:3000-3001:3000"]
    volumes: ["data:/var/lib/opdex"]
    deploy: {replicas: 2}
    stop_grace_period: 65s
    depends_on: [redis]
  redis:
    image: valkey/valkey:8-alpine
    command: [valkey-server, --maxmemory, 1gb, --maxmemory-policy, volatile-lru]
    volumes: ["state:/data"]
volumes:
  data:
  state:
