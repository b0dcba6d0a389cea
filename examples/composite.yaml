# Tools in business terms, over the sample API of openapi.yaml.
spec: $SHOP_URL/openapi.json
tools:
  process_refund:
    description: Give a customer their money back for a damaged order.
    operation: create_refund
    arguments: {reason: damaged}
    pinned: true
  order_overview:
    description: An order with its shipments and its customer.
    parameters:
      order_id: {type: integer, required: true}
    steps:
      order:
        operation: get_order
        arguments: {order_id: "{{ order_id }}"}
      shipments:
        operation: list_shipments
        arguments: {order_id: "{{ order_id }}"}
        pages: 5
        select: "[].tracking_code"
      customer:
        operation: get_customer
        arguments: {customer_id: "{{ order.customer_id }}"}
    result: "{status: order.status, customer: customer.name, parcels: shipments}"
