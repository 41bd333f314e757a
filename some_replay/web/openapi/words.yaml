/{collection}/_/api/words:
  get:
    summary: The matching posts' top words, phrases and emoji, and their keywords
    parameters:
      - $ref: "#/components/parameters/collection"
      - $ref: "#/components/parameters/q"
      - {name: top, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 20}}
      - &retweets
        name: retweets
        in: query
        description: 1 takes the directly collected posts, retweets too. 0 takes all but retweets.
        schema: {type: integer, enum: [0, 1], default: 0}
    responses:
      default: &error
        description: 400 malformed, 503 search unavailable.
        content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
      "200":
        description: Four lists, whose rows each have the query that finds their posts.
        content: {application/json: {schema: {$ref: "#/components/schemas/Vocabulary"}}}
/{collection}/_/api/contexts:
  get:
    summary: A word or phrase with the text around it, in the matching posts
    parameters:
      - $ref: "#/components/parameters/collection"
      - {name: word, in: query, required: true, description: A word or a phrase., schema: {type: string}}
      - $ref: "#/components/parameters/q"
      - {name: limit, in: query, description: How many posts., schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
      - $ref: "#/components/parameters/cursor"
      - *retweets
    responses:
      default: *error
      "200":
        description: A line for each use, newest post first.
        content: {application/json: {schema: {$ref: "#/components/schemas/Contexts"}}}
