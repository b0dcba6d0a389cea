# One OpenAPI spec. To try it: opdex demo --serve --port 8800, and SHOP_URL=http://127.0.0.1:8800
spec: $SHOP_URL/openapi.json
exclude: ["tag:settings"]
aliases:
  create_ticket: [report a problem]
transforms:
  list_customers: "[].{id: id, name: name}"
