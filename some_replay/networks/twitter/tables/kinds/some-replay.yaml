# Our own `export --format csv`. `author_followers` is not read, as it is not from `seen_at`.
name: some-replay
known_by: [author_handle, repost_of, seen_at_estimated]
escapes: [formulas]
retweets: original
columns:
  id: id
  url: url
  created_at: created_at
  collected_at: seen_at
  text: text
  truncated: truncated
  lang: lang
  source: source
  sensitive: sensitive
  deleted: deleted
  conversation_id: conversation_id
  likes: likes
  retweets: reposts
  replies: replies
  quotes: quotes
  links.url: links
  media.url: media
  place.name: place
  place.country_code: country
  place.longitude: longitude
  place.latitude: latitude
  reply_to.id: reply_to
  reply_to.author.id: reply_to_author_id
  retweet_of.id: repost_of
  retweet_of.author.id: repost_of_author_id
  retweet_of.author.handle: repost_of_author_handle
  quote_of.id: quote_of
  author.id: author_id
  author.handle: author_handle
  author.name: author_name
  author.protected: protected
when:
  row: [{network: twitter}, {network: ""}]
  collected_at: {seen_at_estimated: "false"}
  author.protected: {protected: "!false"}  # false may mean only that it is not known
