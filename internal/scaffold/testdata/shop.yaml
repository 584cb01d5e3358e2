openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: https://{region}.shop.example/{version}
    variables: {region: {default: eu}, version: {default: v2}}
paths:
  /orders/search:
    post:
      operationId: searchOrders
      requestBody:
        content:
          application/json:
            schema: {properties: {customer: {type: string}}}
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  orders: {type: array, items: {$ref: "parts.json#/Order"}}
                  next_cursor: {type: string}
  /orders/{order-id}:
    parameters:
      - $ref: "#/components/parameters/Order"
    delete:
      operationId: 注文を消す
      responses: {"204": {description: Gone}}
  /orders/{order-id}/refunds:
    parameters:
      - $ref: "#/components/parameters/Order"
    post:
      operationId: refund order
      summary: "Refund an order: all of it, or {{part}}."
      parameters:
        - {name: X-Idempotency-Key, in: header, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Refund"}
      responses:
        "202":
          content:
            application/json:
              schema: {properties: {data: {$ref: "#/components/schemas/Refund"}, success: {type: boolean}}}
  /orders/{other}:
    delete: {operationId: cancel}
components:
  parameters:
    Order: {name: order-id, in: path, required: true, schema: {type: string}}
  schemas:
    Refund:
      allOf:
        - {required: [id, amount, reason], properties: {id: {type: integer, readOnly: true}, amount: {type: number}}}
        - properties:
            reason: {type: string, example: "{{broken}}"}
            memo: {type: string, nullable: true}
            day: {type: string, example: 2026-03-14}
