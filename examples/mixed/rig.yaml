agents:
  parse: {python: parse.py:parse}
  find-orders:
    command: {argv: [sh, find_orders.sh], stdin: text}
  customer:
    http:
      url: ${{ env.CRM_URL }}/customers/${{ input.sender }}
      method: GET
  route: {langgraph: route.py:graph}

flows:
  ticket:
    description: Send a customer's e-mail to the right queue.
    steps:
      mail: {agent: parse}
      orders:
        agent: find-orders
        input: ${{ steps.mail.body }}
      customer: {agent: customer, needs: [mail]}
      route:
        agent: route
        input:
          body: ${{ steps.mail.body }}
          orders: ${{ steps.orders }}
          plan: ${{ steps.customer.plan }}
