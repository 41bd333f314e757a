# Early versions keep references and entities as the API's objects. Later ones have columns for the
# references, and lists of plain texts.
name: twarc-csv
known_by:
  - author.username
  - referenced_tweets
  - referenced_tweets.retweeted.id
  - public_metrics.like_count
  - __twarc.retrieved_at
escapes: [html, newlines]
retweets: original
columns:
  id: id
  created_at: created_at
  collected_at: [__twarc.retrieved_at, X__twarc.retrieved_at]
  text: text
  lang: lang
  source: source
  sensitive: possibly_sensitive
  conversation_id: conversation_id
  reply_settings: reply_settings
  versions: edit_history_tweet_ids
  likes: public_metrics.like_count
  retweets: public_metrics.retweet_count
  replies: public_metrics.reply_count
  quotes: public_metrics.quote_count
  views: public_metrics.impression_count
  links.url: [entities.urls.expanded_url, entities.urls]
  links.short: entities.urls.url
  links.final: entities.urls.unwound_url
  mentions.handle: entities.mentions.username
  mentions.id: entities.mentions.id
  media.url: attachments.media.url
  media.poster: attachments.media.preview_image_url
  media.type: attachments.media.type
  media.alt: attachments.media.alt_text
  media.width: attachments.media.width
  media.height: attachments.media.height
  media.variants: attachments.media.variants
  poll.options: attachments.poll.options.label
  poll.votes: attachments.poll.options.votes
  poll.ends_at: attachments.poll.end_datetime
  place.name: geo.full_name
  place.country: geo.country
  place.country_code: geo.country_code
  place.lon_lat: geo.coordinates.coordinates
  place.box: geo.geo.bbox
  reply_to.id: [referenced_tweets.replied_to.id, referenced_tweets.type=replied_to.id]
  reply_to.author.id: in_reply_to_user_id
  reply_to.author.handle: [in_reply_to_username, in_reply_to_user.username]
  retweet_of.id: [referenced_tweets.retweeted.id, referenced_tweets.type=retweeted.id]
  retweet_of.author.id: [retweeted_user_id, referenced_tweets.type=retweeted.author_id]
  retweet_of.author.handle: retweeted_username
  quote_of.id: [referenced_tweets.quoted.id, referenced_tweets.type=quoted.id]
  quote_of.author.id: quoted_user_id
  quote_of.author.handle: quoted_username
  author.id: [author_id, author.id]
  author.handle: author.username
  author.name: author.name
  author.description: author.description
  author.location: author.location
  author.website: author.url
  author.avatar: author.profile_image_url
  author.created_at: author.created_at
  author.verified: author.verified
  author.protected: author.protected
  author.followers: author.public_metrics.followers_count
  author.following: author.public_metrics.following_count
  author.posts: author.public_metrics.tweet_count
