# One gateway for a team. It holds the API's credentials, and each client has only its own key.
transport: http
apis:
  shop:
    spec: $SHOP_URL/openapi.json
    auth: {token: $SHOP_TOKEN}
clients:
  support:
    key: $SUPPORT_KEY
    writes: ask
    rateLimit: 120
  reports:
    key: $REPORTS_KEY
    apis: [shop]
    writes: deny
    admin: true
