/{collection}/_/api/copies:
  get:
    summary: The texts, links and pictures that several accounts posted within a time
    parameters:
      - $ref: "#/components/parameters/collection"
      - $ref: "#/components/parameters/q"
      - {name: of, in: query, schema: {enum: [all, text, link, picture], default: all}}
      - {name: minutes, in: query, description: The window., schema: {type: integer, minimum: 1, maximum: 100000000, default: 60}}
      - {name: accounts, in: query, description: The fewest within the window., schema: {type: integer, minimum: 2, maximum: 100000000, default: 3}}
      - {name: top, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 20}}
    responses:
      default:
        description: 400 malformed or too many similar posts, 503 search unavailable.
        content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
      "200":
        description: The groups, those of most accounts first, each with the query for its posts.
        content: {application/json: {schema: {$ref: "#/components/schemas/Copies"}}}
/{collection}/_/api/elsewhere:
  get:
    summary: The posts with a picture that looks like one photo, at any time
    parameters:
      - $ref: "#/components/parameters/collection"
      - {name: picture, in: query, required: true, description: The photo's URL., schema: {type: string}}
      - {name: post, in: query, description: The id or URL of a post to leave out., schema: {type: string}}
      - $ref: "#/components/parameters/limit"
      - $ref: "#/components/parameters/cursor"
    responses:
      default:
        description: 400 malformed, 404 not archived, 451 withheld, 503 search unavailable.
        content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
      "200":
        description: A page of the posts, oldest first, without retweets.
        content: {application/json: {schema: {$ref: "#/components/schemas/Elsewhere"}}}
