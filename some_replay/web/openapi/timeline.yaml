/{collection}/_/api/timeline:
  get:
    summary: The matching posts in every period, from the first to the last
    parameters:
      - $ref: "#/components/parameters/collection"
      - $ref: "#/components/parameters/q"
      - $ref: "#/components/parameters/by"
      - $ref: "#/components/parameters/tz"
      - $ref: "#/components/parameters/measure"
    responses:
      default:
        description: 400 malformed or too many periods, 503 search unavailable.
        content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
      "200":
        description: The periods, each with the query that finds its posts.
        content: {application/json: {schema: {$ref: "#/components/schemas/Timeline"}}}
