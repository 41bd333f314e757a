/{collection}/_/api/map:
  get:
    summary: Where the matching posts were made, in clusters
    parameters:
      - {$ref: "#/components/parameters/collection"}
      - {$ref: "#/components/parameters/q"}
      - name: zoom
        in: query
        description: A web map's zoom level. By default, the one at which all posts are in view.
        schema: {type: integer, minimum: 0, maximum: 18}
      - name: within
        in: query
        description: Only the clusters in this box, `west,south,east,north` in degrees.
        schema: {type: string}
      - {name: top, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 500}}
    responses:
      default:
        description: 400 malformed, 404 not archived, 503 search unavailable.
        content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
      "200":
        description: How many posts have a location, and the largest clusters, each with its query.
        content: {application/json: {schema: {$ref: "#/components/schemas/Map"}}}
