# The exact meaning of policy.md. Each entry quotes some of a rule's words.
rules:
  - rule: Only orders that have not shipped
    triggers:
      - tools: cancel_order
        level: block
        # The latest look-up counts, as an order may ship while the customer talks.
        when: >
          cel.bind(seen, history.filter(h, h.tool == "get_order" && h.args.order_id == call.args.order_id),
            seen.size() == 0 || seen[seen.size() - 1].result.status != "packing")
    stop:
      - tool: cancel_order
        args: {order_id: A1}
        history: [{tool: get_order, args: {order_id: A1}, result: {status: shipped}}]
      - {tool: cancel_order, args: {order_id: A1}, history: []}
    pass:
      - tool: cancel_order
        args: {order_id: A1}
        history: [{tool: get_order, args: {order_id: A1}, result: {status: packing}}]

  - rule: Get the customer's confirmation
    triggers:
      - tools: [cancel_order, refund_order]
        level: verify_first
        when: '!user_said.matches("(?i)^\\W*(yes|go ahead|please do)\\b")'
    stop: [{tool: refund_order, user_said: "What would a refund come to?"}]
    pass: [{tool: refund_order, user_said: "Yes, go ahead"}]

  - rule: belongs to another customer
    triggers:
      - tools: "*_order"
        level: block
        when: "!(call.args.order_id in facts.customer.orders)"
    stop: [{tool: get_order, args: {order_id: B9}, facts: {customer: {orders: [A1]}}}]
    pass: [{tool: get_order, args: {order_id: A1}, facts: {customer: {orders: [A1]}}}]

  - rule: Refunds over £200
    triggers:
      - {tools: refund_order, level: verify_first, when: call.amount > 200}
    exemptions:
      - when: facts.customer.is_staff_test
    stop: [{tool: refund_order, args: {order_id: A1, amount: 240}}]
    pass:
      - {tool: refund_order, args: {order_id: A1, amount: 200}}
      - {tool: refund_order, args: {order_id: A1, amount: 240}, facts: {customer: {is_staff_test: true}}}

  - rule: Never refund more than was paid
    triggers:
      - tools: refund_order
        level: block
        when: >
          !history.exists(h, h.tool == "get_order" && h.args.order_id == call.args.order_id
            && call.amount <= h.result.paid)
    stop:
      - tool: refund_order
        args: {order_id: A1, amount: 90}
        history: [{tool: get_order, args: {order_id: A1}, result: {paid: 45}}]
    pass:
      - tool: refund_order
        args: {order_id: A1, amount: 45}
        history: [{tool: get_order, args: {order_id: A1}, result: {paid: 45}}]
