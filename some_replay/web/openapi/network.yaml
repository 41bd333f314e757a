/{collection}/_/api/network:
  get:
    summary: The network of the matching posts' accounts or hashtags
    parameters:
      - $ref: "#/components/parameters/collection"
      - $ref: "#/components/parameters/q"
      - {name: of, in: query, schema: {type: string, enum: [accounts, hashtags], default: accounts}}
      - {name: top, in: query, description: How many nodes., schema: {type: integer, minimum: 1, maximum: 1000, default: 200}}
    responses:
      default:
        description: 400 malformed, 503 search unavailable.
        content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
      "200":
        description: The most central nodes with their edges, the communities, and the strongest ties.
        content: {application/json: {schema: {$ref: "#/components/schemas/Network"}}}
